#include "model_zoo/decoding/cache.h"

#include "model_zoo/layers/vectorised.h"

namespace ablate {

KeyValuePool::Page KeyValuePool::take_page() {
  if (free_pages_.empty()) {
    free_pages_.insert(std::exchange(rows_, rows_ + page_rows_));
  }
  const auto first = free_pages_.extract(free_pages_.begin()).value();
  return {new std::int64_t(first), [this](const std::int64_t* page) {
            free_pages_.insert(*page);
            delete page;
          }};
}

KeysAndValues KeyValuePool::store(size_t layer, const at::Tensor& rows,
                                  const KeysAndValues& added) {
  if (layer == layers_.size()) layers_.emplace_back();
  const auto write = [&](at::Tensor& stored, const at::Tensor& x) {
    if (!stored.defined() || stored.size(0) < rows_) {
      // The kernels read fp32, and would widen the whole pool at every step.
      auto larger =
          x.new_empty({rows_ + (rows_ / 2), x.size(1), x.size(2)},
                      is_vectorised(x) ? at::kFloat : x.scalar_type());
      if (stored.defined()) larger.narrow(0, 0, stored.size(0)).copy_(stored);
      stored = std::move(larger);
    }
    stored.index_copy_(0, rows, x.to(stored.dtype()));
  };
  write(layers_[layer].first, added.first);
  write(layers_[layer].second, added.second);
  return layers_[layer];
}

Context Context::shared_prefix(size_t length) const {
  auto prefix = *this;
  prefix.cut_to(length);
  for (auto& piece : prefix.pieces_) piece.borrowed = true;
  return prefix;
}

std::int64_t Context::append(Token token, KeyValuePool& pool) {
  if (pieces_.empty() || pieces_.back().borrowed ||
      pieces_.back().count == pool.page_rows()) {
    pieces_.push_back({pool.take_page()});
  }
  tokens_.push_back(token);
  return *pieces_.back().page + pieces_.back().count++;
}

void Context::cut_to(size_t length) {
  for (; tokens_.size() > length; tokens_.pop_back()) {
    if (--pieces_.back().count == 0) pieces_.pop_back();
  }
}

std::vector<KeySpan> Context::spans() const {
  std::vector<KeySpan> spans;
  for (const auto& [page, count, borrowed] : pieces_) {
    if (spans.empty() || spans.back().first_row + spans.back().count != *page) {
      spans.push_back({*page, 0});
    }
    spans.back().count += count;
  }
  return spans;
}

void CachedBatch::add(const Extension& extension) {
  auto& context = *extension.context;
  std::vector<std::int64_t> all;
  std::vector<std::int64_t> wanted;
  for (const Token token : extension.tokens) {
    all.push_back(std::ssize(context.tokens()));
    if (all.size() + extension.wanted > extension.tokens.size()) {
      wanted.push_back(all.back());
      wanted_rows_.push_back(std::ssize(tokens_));
    }
    tokens_.push_back(token);
    positions_.push_back(all.back());
    pool_rows_.push_back(context.append(token, pool_));
  }
  sight_of_all_.add(std::move(all), context.spans());
  sight_of_wanted_.add(std::move(wanted), context.spans());
}

Batch CachedBatch::finish(at::Device device) && {
  return {index_tensor(tokens_, device),
          index_tensor(positions_, device),
          index_tensor(wanted_rows_, device),
          std::make_shared<Sight>(std::move(sight_of_all_)),
          std::make_shared<Sight>(std::move(sight_of_wanted_)),
          [pool = &pool_, rows = index_tensor(pool_rows_, device)](
              size_t layer, const KeysAndValues& added) {
            return pool->store(layer, rows, added);
          }};
}

}  // namespace ablate

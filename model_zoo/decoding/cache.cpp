#include "model_zoo/decoding/cache.h"

#include <algorithm>

namespace ablate {

KeyValuePool::KeyValuePool(at::Device device, size_t growth,
                           std::int64_t page_rows)
    : device_(device), page_rows_(page_rows) {
  if (!attention_wants_consecutive_rows(device)) return;
  // Few sequences reach a generous limit. One that outgrows its rows moves.
  constexpr size_t kMostSpareRows = 256;
  spare_rows_ = std::min(growth, kMostSpareRows);
  page_rows_ = kUsualPageRows;
}

KeyValuePool::Page KeyValuePool::take_pages(std::int64_t count) {
  const auto rows = count * page_rows_;
  // The first gap that is long enough, or else the one at the end.
  std::int64_t first = 0;
  std::int64_t end = 0;
  for (const auto page : free_pages_) {
    if (page != end) first = page;
    end = page + page_rows_;
    if (end - first == rows) break;
  }
  if (end - first < rows && end != rows_) first = rows_;
  rows_ = std::max(rows_, first + rows);
  free_pages_.erase(free_pages_.lower_bound(first),
                    free_pages_.lower_bound(first + rows));
  return {new std::int64_t(first), [this, count](const std::int64_t* page) {
            for (std::int64_t i = 0; i < count; ++i) {
              free_pages_.insert(*page + (i * page_rows_));
            }
            delete page;
          }};
}

KeysAndValues KeyValuePool::store(size_t layer, const Writes& writes,
                                  const KeysAndValues& added) {
  if (layer == layers_.size()) layers_.emplace_back();
  const auto write = [&](at::Tensor& stored, const at::Tensor& x) {
    if (!stored.defined() || stored.size(0) < rows_) {
      auto larger = x.new_empty({rows_ + (rows_ / 2), x.size(1), x.size(2)},
                                attention_type(x));
      if (stored.defined()) larger.narrow(0, 0, stored.size(0)).copy_(stored);
      stored = std::move(larger);
    }
    stored.index_copy_(0, writes.rows, x.to(stored.dtype()));
    if (!writes.copied_to.defined()) return;
    stored.index_copy_(0, writes.copied_to,
                       stored.index_select(0, writes.copied_from));
  };
  write(layers_[layer].first, added.first);
  write(layers_[layer].second, added.second);
  return layers_[layer];
}

Context::Context(KeyValuePool& pool, size_t rows) {
  const auto pages = (static_cast<std::int64_t>(rows) + pool.page_rows() - 1) /
                     pool.page_rows();
  pieces_.push_back({pool.take_pages(pages), pages * pool.page_rows()});
}

bool Context::is_alone() const {
  return pieces_.size() == 1 && pieces_.front().page.use_count() == 1;
}

size_t Context::room() const {
  if (pieces_.empty() || pieces_.back().borrowed) return 0;
  return pieces_.back().capacity - pieces_.back().count;
}

Context Context::shared_prefix(size_t length) const {
  auto prefix = *this;
  prefix.cut_to(length);
  for (auto& piece : prefix.pieces_) piece.borrowed = true;
  return prefix;
}

std::int64_t Context::append(Token token, KeyValuePool& pool) {
  if (room() == 0) pieces_.push_back({pool.take_pages(1), pool.page_rows()});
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
  for (const auto& [page, capacity, count, borrowed] : pieces_) {
    if (spans.empty() || spans.back().first_row + spans.back().count != *page) {
      spans.push_back({*page, 0});
    }
    spans.back().count += count;
  }
  return spans;
}

void CachedBatch::move_to_own_rows(Context& context, size_t room) {
  auto old =
      std::exchange(context, Context(pool_, context.tokens().size() + room));
  auto token = old.tokens().begin();
  for (const auto& [first_row, count] : old.spans()) {
    for (auto row = first_row; row < first_row + count; ++row) {
      // All copies are made at once, so none may be made from another.
      const auto origin = origins_.contains(row) ? origins_.at(row) : row;
      origins_[context.append(*token++, pool_)] = origin;
    }
  }
  if (old.is_alone()) vacated_.push_back(std::move(old));
}

void CachedBatch::add(const Extension& extension) {
  auto& context = *extension.context;
  if (const auto spare = pool_.spare_rows();
      spare &&
      (!context.is_alone() || context.room() < extension.tokens.size())) {
    move_to_own_rows(context, extension.tokens.size() + *spare);
  }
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
  mask_of_all_.add(std::move(all), context.spans());
  mask_of_wanted_.add(std::move(wanted), context.spans());
  if (extension.unkept == 0) return;
  vacated_.push_back(context);
  context.cut_to(context.tokens().size() - extension.unkept);
}

Batch CachedBatch::finish() && {
  const auto device = pool_.device();
  KeyValuePool::Writes writes{index_tensor(pool_rows_, device)};
  if (!origins_.empty()) {
    std::vector<std::int64_t> from;
    std::vector<std::int64_t> to;
    for (const auto& [row, origin] : origins_) {
      from.push_back(origin);
      to.push_back(row);
    }
    writes.copied_from = index_tensor(from, device);
    writes.copied_to = index_tensor(to, device);
  }
  return {index_tensor(tokens_, device),
          index_tensor(positions_, device),
          index_tensor(wanted_rows_, device),
          std::make_shared<AttentionMask>(std::move(mask_of_all_)),
          std::make_shared<AttentionMask>(std::move(mask_of_wanted_)),
          [pool = &pool_, writes](size_t layer, const KeysAndValues& added) {
            return pool->store(layer, writes, added);
          }};
}

}  // namespace ablate

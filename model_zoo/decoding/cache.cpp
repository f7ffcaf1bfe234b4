#include "model_zoo/decoding/cache.h"

#include <ATen/ops/cat.h>

namespace ablate {

void KeyValueCache::store(size_t layer, std::int64_t position,
                          const at::Tensor& keys, const at::Tensor& values) {
  if (layer == layers_.size()) layers_.emplace_back();
  auto& stored = layers_[layer];
  const auto end = position + keys.size(0);
  if (!stored.defined() || end > stored.size(2)) {
    const auto capacity = end + std::max<std::int64_t>(32, end / 8);
    auto larger = keys.new_empty({2, keys.size(1), capacity, keys.size(2)});
    if (stored.defined()) larger.narrow(2, 0, stored.size(2)).copy_(stored);
    stored = std::move(larger);
  }
  const auto place = stored.slice(2, position, end).transpose(1, 2);
  place[0].copy_(keys);
  place[1].copy_(values);
}

at::Tensor KeyValueCache::attend(size_t layer, std::int64_t length,
                                 const at::Tensor& query) const {
  const auto known = layers_[layer].narrow(2, 0, length).transpose(1, 2);
  return attention(query, known[0], known[1]);
}

PromptBatch::PromptBatch(std::span<const Sequence> prompts,
                         std::vector<KeyValueCache*> caches, at::Device device)
    : PrefixTree(prompts, device), caches_(std::move(caches)) {
  for (size_t i = 0; i < prompts.size(); ++i) {
    prompt_rows_.push_back(index_tensor(rows_of(i), device));
  }
}

at::Tensor PromptBatch::attend(size_t layer, bool last,
                               const at::Tensor& queries,
                               const at::Tensor& keys,
                               const at::Tensor& values) {
  for (size_t i = 0; i < caches_.size(); ++i) {
    caches_[i]->store(layer, 0, keys.index_select(0, prompt_rows_[i]),
                      values.index_select(0, prompt_rows_[i]));
  }
  return PrefixTree::attend(layer, last, queries, keys, values);
}

StepBatch::StepBatch(const Tokens& next, std::vector<std::int64_t> lengths,
                     std::vector<KeyValueCache*> caches, at::Device device)
    : lengths_(std::move(lengths)), caches_(std::move(caches)) {
  set_rows(next, lengths_, device);
}

at::Tensor StepBatch::attend(size_t layer, bool /*last*/,
                             const at::Tensor& queries, const at::Tensor& keys,
                             const at::Tensor& values) {
  std::vector<at::Tensor> results;
  for (std::int64_t i = 0; i < std::ssize(caches_); ++i) {
    caches_[i]->store(layer, lengths_[i], keys.narrow(0, i, 1),
                      values.narrow(0, i, 1));
    results.push_back(
        caches_[i]->attend(layer, lengths_[i] + 1, queries.narrow(0, i, 1)));
  }
  return at::cat(results);
}

}  // namespace ablate

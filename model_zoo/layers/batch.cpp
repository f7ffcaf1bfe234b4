#include "model_zoo/layers/batch.h"

#include <ATen/ops/arange.h>

#include <numeric>

namespace ablate {

at::Tensor Batch::attend_to_encoded(
    size_t layer, const at::Tensor& queries,
    const std::function<KeysAndValues(const at::Tensor&)>& project,
    const AttentionOptions& options) const {
  auto& kept = encoded->projected;
  auto own = layer < kept.size() ? kept[layer] : project(encoded->states);
  if (remember && layer == kept.size()) {
    const auto type = attention_type(queries);
    own = kept.emplace_back(own.first.to(type), own.second.to(type));
  }
  return attention(queries, own.first, own.second, cross_attention_mask,
                   options);
}

Batch side_by_side(std::span<const std::span<const Token>> sequences,
                   bool causal, at::Device device) {
  Tokens tokens;
  std::vector<std::int64_t> positions;
  const auto attention_mask = std::make_shared<AttentionMask>();
  for (const auto sequence : sequences) {
    const KeySpan rows{std::ssize(tokens), std::ssize(sequence)};
    std::vector<std::int64_t> own(sequence.size());
    std::iota(own.begin(), own.end(), 0);
    tokens.insert(tokens.end(), sequence.begin(), sequence.end());
    positions.insert(positions.end(), own.begin(), own.end());
    if (causal) {
      attention_mask->add(std::move(own), {rows});
    } else {
      attention_mask->add_bidirectional(rows);
    }
  }
  return {index_tensor(tokens, device), index_tensor(positions, device),
          at::arange(std::ssize(tokens), at::device(device).dtype(at::kLong)),
          attention_mask, attention_mask};
}

}  // namespace ablate

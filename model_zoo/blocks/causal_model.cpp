#include "model_zoo/blocks/causal_model.h"

#include "model_zoo/blocks/encoder.h"

namespace ablate {

CausalModel::CausalModel(Weights weights, const ModelDesign& design)
    : Model(std::move(weights)) {
  if (design.encoder) add_encoder(*design.encoder);
  auto parts = design.decoder.value().build(ModulePath(*this));
  decoder_.emplace(*this, std::move(parts.stack));
  head_ = parts.head;
  bridge_ = parts.bridge;
}

at::Tensor CausalModel::logits(const Batch& batch) const {
  return head_.logits((*decoder_)(batch));
}

at::Tensor CausalModel::logits(std::span<const Sequence> sequences) const {
  return head_.logits(final_states_of(sequences));
}

at::Tensor CausalModel::loss(std::span<const Sequence> sequences,
                             const Tokens& labels, double smoothing) const {
  return head_cross_entropy(final_states_of(sequences), head_,
                            index_tensor(labels, placement().device),
                            smoothing);
}

std::shared_ptr<Encoded> CausalModel::encode(
    std::span<const std::span<const Token>> sources) const {
  auto encoded = std::make_shared<Encoded>(encoder()->read(sources));
  if (bridge_ != nullptr) encoded->states = (*bridge_)(encoded->states);
  for (std::int64_t row = 0; const auto source : sources) {
    encoded->rows.push_back({row, std::ssize(source)});
    row += std::ssize(source);
  }
  return encoded;
}

at::Tensor CausalModel::final_states_of(
    std::span<const Sequence> sequences) const {
  const auto device = placement().device;
  if (encoder() == nullptr) {
    const auto [batch, given_order] = pack(sequences, device);
    return (*decoder_)(batch).index_select(0, given_order);
  }
  std::vector<std::span<const Token>> sources;
  std::vector<std::span<const Token>> targets;
  for (const auto& sequence : sequences) {
    sources.push_back(sequence.source);
    targets.push_back(sequence.tokens);
  }
  auto batch = side_by_side(targets, /*causal=*/true, device);
  batch.encoded = encode(sources);
  AttentionMask attention_mask;
  std::vector<std::int64_t> wanted;
  std::int64_t row = 0;
  for (size_t i = 0; i < sequences.size(); ++i) {
    attention_mask.add_unmasked(targets[i].size(), batch.encoded->rows[i]);
    for (size_t position = 0; position < targets[i].size(); ++position, ++row) {
      if (position >= sequences[i].first_wanted) wanted.push_back(row);
    }
  }
  batch.cross_attention_mask =
      std::make_shared<AttentionMask>(std::move(attention_mask));
  return (*decoder_)(batch).index_select(0, index_tensor(wanted, device));
}

}  // namespace ablate

#include "model_zoo/blocks/causal_model.h"

#include <ATen/core/Reduction.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/cross_entropy_loss.h>

#include <cmath>

#include "model_zoo/blocks/encoder.h"
#include "model_zoo/diverged.h"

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
  return head_.logits(final_states_of(batch));
}

at::Tensor CausalModel::final_states_of(const Batch& batch) const {
  return (*decoder_)(batch);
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

std::vector<double> CausalModel::losses_of(
    std::span<const std::span<const Token>> answers,
    const at::Tensor& states) const {
  std::vector<std::int64_t> lengths;
  Tokens tokens;
  for (const auto answer : answers) {
    lengths.push_back(std::ssize(answer));
    tokens.insert(tokens.end(), answer.begin(), answer.end());
  }
  const auto labels = index_tensor(tokens, states.device());
  const auto rows = logit_rows_at_once(/*trained=*/false);
  std::vector<at::Tensor> by_token;
  for (std::int64_t first = 0; first < states.size(0); first += rows) {
    by_token.push_back(at::cross_entropy_loss(
        head_.logits(states.slice(0, first, first + rows)),
        labels.slice(0, first, first + rows), {}, at::Reduction::None));
  }
  std::vector<double> losses;
  for (const auto& own :
       at::cat(by_token).to(at::kCPU, at::kDouble).split_with_sizes(lengths)) {
    losses.push_back(own.sum().item<double>());
    if (!std::isfinite(losses.back()))
      throw Diverged("the likelihood of an answer is not finite");
  }
  return losses;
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
  std::vector<size_t> readers;  // The rows that attend to each source.
  std::vector<std::int64_t> wanted;
  std::int64_t row = 0;
  for (const auto& [tokens, first_wanted, source] : sequences) {
    // A question's choices share its source. In training, each draws its own
    // dropout.
    if (sources.empty() || at::GradMode::is_enabled() ||
        !std::ranges::equal(source, sources.back())) {
      sources.push_back(source);
      readers.push_back(0);
    }
    readers.back() += tokens.size();
    targets.push_back(tokens);
    for (size_t position = 0; position < tokens.size(); ++position, ++row) {
      if (position >= first_wanted) wanted.push_back(row);
    }
  }
  auto batch = side_by_side(targets, /*causal=*/true, device);
  batch.encoded = encode(sources);
  AttentionMask attention_mask;
  for (size_t i = 0; i < sources.size(); ++i)
    attention_mask.add_unmasked(readers[i], batch.encoded->rows[i]);
  batch.cross_attention_mask =
      std::make_shared<AttentionMask>(std::move(attention_mask));
  return (*decoder_)(batch).index_select(0, index_tensor(wanted, device));
}

}  // namespace ablate

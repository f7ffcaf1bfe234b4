#pragma once

#include <span>

#include "model_zoo/blocks/design.h"
#include "model_zoo/layers/prefix_tree.h"

namespace ablate {

/// A model that writes text: a decoder, alone or behind an encoder.
class CausalModel final : public Model {
 public:
  /// The weights must have been renamed.
  CausalModel(Weights weights, const ModelDesign& design);

  /// fp32 [wanted rows, vocabulary].
  at::Tensor logits(const Batch& batch) const;

  /// fp32 logits at each sequence's wanted positions, one after another.
  at::Tensor logits(std::span<const Sequence> sequences) const;

  /// The summed cross-entropy of those logits.
  at::Tensor loss(std::span<const Sequence> sequences, const Tokens& labels,
                  double smoothing = 0) const;

  /// What those logits are computed from: [wanted positions, hidden].
  at::Tensor final_states_of(std::span<const Sequence> sequences) const;
  at::Tensor final_states_of(const Batch& batch) const;

  const Head& head() const { return head_; }

  /// The negative log-likelihood of each answer, from the final states that
  /// predict their tokens. Throws Diverged.
  std::vector<double> losses_of(std::span<const std::span<const Token>> answers,
                                const at::Tensor& states) const;

  /// The model must have an encoder.
  std::shared_ptr<Encoded> encode(
      std::span<const std::span<const Token>> sources) const;

 private:
  std::optional<Stack> decoder_;
  Head head_;
  const Linear* bridge_ = nullptr;
};

}  // namespace ablate

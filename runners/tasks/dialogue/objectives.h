#pragma once

#include "model_zoo/heads/masked_tokens.h"
#include "runners/tasks/dialogue/framing.h"

namespace ablate {

/// Cross-entropy per masked token of the histories. The masks are new at every
/// step: of the chosen tokens, 80% are hidden, 10% replaced and 10% kept.
class MaskedTokenLoss final : public Objective {
 public:
  /// Adds a head to the model. `share` of each history's tokens are chosen.
  MaskedTokenLoss(Model& model, const Framing& framing, Token mask,
                  std::vector<Tokens> histories, double share);

  size_t size() const override { return histories_.size(); }
  at::Tensor loss(std::span<const size_t> part,
                  std::span<const size_t> batch) const override;

  struct Masked {
    Tokens tokens;
    std::vector<size_t> chosen;  // Places in it.
  };
  /// Draws from libtorch's generator, which the trainer seeds.
  Masked masked(size_t item) const;

 private:
  std::vector<size_t> maskable_in(size_t item) const;
  size_t chosen_among(size_t words) const;

  MaskedTokenHead head_;
  const Framing& framing_;
  std::vector<Tokens> histories_;
  double share_;
  Token mask_;
  std::int64_t vocabulary_;
};

/// The generation loss plus `weight` times the masked-token loss, on the same
/// items.
class JointLoss final : public Objective {
 public:
  JointLoss(std::unique_ptr<Objective> generation,
            std::unique_ptr<Objective> masked, double weight)
      : generation_(std::move(generation)),
        masked_(std::move(masked)),
        weight_(weight) {}

  size_t size() const override { return generation_->size(); }
  at::Tensor loss(std::span<const size_t> part,
                  std::span<const size_t> batch) const override {
    // Generation draws its dropout first, as it would without a regulariser.
    const auto generation = generation_->loss(part, batch);
    return generation.add(masked_->loss(part, batch), weight_);
  }

 private:
  std::unique_ptr<Objective> generation_;
  std::unique_ptr<Objective> masked_;
  double weight_;
};

}  // namespace ablate

#pragma once

#include "model_zoo/blocks/causal_model.h"
#include "model_zoo/decoding/cache.h"

namespace ablate {

/// Scores reference answers in the batch that reads their prompts.
class References {
 public:
  /// The extension, followed by what predicts `reference`, which may be empty.
  /// Each of the batch's extensions must come through here, in order.
  Extension scoring(Extension extension, std::span<const Token> reference,
                    std::optional<double>& loss);

  /// What the extensions wanted for themselves. Sets each reference's loss.
  at::Tensor logits(const CausalModel& model, const Batch& batch) const;

 private:
  std::int64_t rows_ = 0;  // That are wanted, for either purpose.
  std::vector<std::int64_t> own_rows_;
  std::vector<std::int64_t> scored_rows_;
  std::vector<std::span<const Token>> references_;
  std::vector<std::optional<double>*> losses_;
};

}  // namespace ablate

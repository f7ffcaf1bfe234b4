#pragma once

#include <vector>

#include "model_zoo/blocks/causal_model.h"
#include "model_zoo/decoding/prompt.h"
#include "runners/kit/training/objective.h"

namespace ablate {

/// A prompt and then its answer. Labels go by position, never by token id.
struct AnsweredPrompt {
  Tokens tokens;
  size_t prompt_length = 0;
  Tokens source;  // For the encoder, if the model has one.

  /// The logits that predict the answer.
  Sequence sequence() const {
    return {std::span(tokens).first(tokens.size() - 1), prompt_length - 1,
            source};
  }
  std::span<const Token> answer() const {
    return std::span(tokens).subspan(prompt_length);
  }
  /// With the answer as its reference.
  DecodingPrompt for_decoding() const {
    const auto end =
        tokens.begin() + static_cast<std::ptrdiff_t>(prompt_length);
    return {{tokens.begin(), end}, source, {end, tokens.end()}};
  }
};

/// Cross-entropy per answer token. An item is a group of prompts that are
/// always computed together, so that they can share their beginning.
class AnswerLoss final : public Objective {
 public:
  using Item = std::vector<AnsweredPrompt>;

  AnswerLoss(const CausalModel& model, std::vector<Item> items,
             double smoothing = 0)
      : model_(model), items_(std::move(items)), smoothing_(smoothing) {}

  size_t size() const override { return items_.size(); }
  at::Tensor loss(std::span<const size_t> part,
                  std::span<const size_t> batch) const override;

 private:
  const CausalModel& model_;
  std::vector<Item> items_;
  double smoothing_;
};

}  // namespace ablate

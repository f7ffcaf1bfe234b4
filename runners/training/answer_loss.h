#pragma once

#include <vector>

#include "model_zoo/families/causal_model.h"
#include "runners/training/objective.h"

namespace ablate {

/// A prompt and then its answer. Labels go by position, never by token id.
struct AnsweredPrompt {
  Tokens tokens;
  size_t prompt_length = 0;
};

/// Cross-entropy per answer token. An item is a group of prompts that are
/// always computed together, so that they can share their beginning.
class AnswerLoss final : public Objective {
 public:
  using Item = std::vector<AnsweredPrompt>;

  AnswerLoss(const CausalModel& model, std::vector<Item> items)
      : model_(model), items_(std::move(items)) {}

  size_t size() const override { return items_.size(); }
  at::Tensor loss(std::span<const size_t> part,
                  std::span<const size_t> batch) const override;

 private:
  const CausalModel& model_;
  std::vector<Item> items_;
};

}  // namespace ablate

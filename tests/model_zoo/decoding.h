#pragma once

#include "model_zoo/decoding/greedy.h"

namespace ablate::testing {

/// One completion for each prompt.
inline std::vector<Completion> decode_greedily(const CausalModel& model,
                                               std::span<const Tokens> prompts,
                                               const GreedyOptions& options) {
  const auto once = [&](size_t item, std::span<const Completion> so_far) {
    return std::vector<DecodingPrompt>(so_far.empty() ? 1 : 0, {prompts[item]});
  };
  std::vector<Completion> completions;
  for (auto& only : decode_in_rounds(model, prompts.size(), once, options)) {
    completions.push_back(std::move(only.front()));
  }
  return completions;
}

}  // namespace ablate::testing

#pragma once

#include <set>
#include <span>
#include <vector>

#include "model_zoo/families/causal_model.h"

namespace ablate {

struct GreedyOptions {
  size_t max_new_tokens = 256;
  size_t batch = 16;  // The most answers that are written at once.
  std::set<Token> stop_tokens;
};

struct Completion {
  Tokens tokens;         // Without the stop token.
  bool stopped = false;  // False if it ran into max_new_tokens.
};

/// One completion for each prompt, none of which may be empty. A finished
/// answer's place in the batch goes to a waiting prompt. Throws Diverged if
/// the logits are not finite.
std::vector<Completion> decode_greedily(const CausalModel& model,
                                        std::span<const Tokens> prompts,
                                        const GreedyOptions& options);

}  // namespace ablate

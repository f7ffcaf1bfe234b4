#pragma once

#include "model_zoo/blocks/causal_model.h"
#include "model_zoo/decoding/prompt.h"

namespace ablate {

/// They mean what their namesakes do in transformers.
struct BeamOptions {
  size_t width = 1;  // One means greedy decoding.
  double length_penalty =
      1;  // The exponent of the length that divides a score.
  size_t min_new_tokens = 0;
  size_t max_new_tokens = 128;
  size_t no_repeat_ngram = 0;  // Zero for no blocking. The prompt counts too.
  size_t batch = 8;            // Prompts that are searched at once.
  Token end_token = 0;
};

/// The best completion of each prompt. Throws Diverged if the logits are not
/// finite.
std::vector<Completion> search_beams(const CausalModel& model,
                                     std::span<const DecodingPrompt> prompts,
                                     const BeamOptions& options);

}  // namespace ablate

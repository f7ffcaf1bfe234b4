#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "model_zoo/blocks/causal_model.h"
#include "model_zoo/decoding/prompt.h"

namespace ablate {

class AdapterSet;

struct GreedyOptions {
  size_t max_new_tokens = 256;
  size_t batch = 16;  // The most answers that are written at once.
  std::set<Token> stop_tokens;
  /// If the model has these, each answers an equal share of the items, in
  /// order.
  AdapterSet* adapters = nullptr;
};

/// The next prompts about an item, given the completions of those before; none
/// when there is no more to ask.
using Questioner = std::function<std::vector<DecodingPrompt>(
    size_t item, std::span<const Completion> so_far)>;

/// Each item's completions, in the order of its prompts. A finished answer's
/// place in the batch goes to a waiting prompt, and a prompt is computed only
/// from where it parts from one that is under way, or from its item's last.
/// Throws Diverged if the logits are not finite.
std::vector<std::vector<Completion>> decode_in_rounds(
    const CausalModel& model, size_t items, const Questioner& questioner,
    const GreedyOptions& options);

}  // namespace ablate

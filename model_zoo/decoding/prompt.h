#pragma once

#include <optional>

#include "model_zoo/tokenizer/tokenizer.h"

namespace ablate {

struct DecodingPrompt {
  Tokens tokens;  // What the decoder starts with; not empty.
  Tokens source;  // For the encoder, if the model has one.
  /// An answer to score in the pass that reads the prompt, or none. What is
  /// written does not depend on it.
  Tokens reference;
};

struct Completion {
  Tokens tokens;                         // Without the stop token.
  bool stopped = false;                  // False if it ran into max_new_tokens.
  std::optional<double> reference_loss;  // Its negative log-likelihood.
};

}  // namespace ablate

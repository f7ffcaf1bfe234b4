#pragma once

#include <span>

#include "model_zoo/tokenizer/tokenizer.h"

namespace ablate {

/// A guess at the next tokens, at most `most`: what followed the longest
/// earlier match of the sequence's end. Answers mostly copy from their prompt.
/// The longer the match, the longer the guess.
Tokens draft_after(std::span<const Token> tokens, size_t most);

}  // namespace ablate

#pragma once

#include <string>
#include <string_view>

#include "model_zoo/tokenizer/chat.h"

namespace ablate {

struct Prompt {
  std::string user_turn;
  Tokens tokens;
  bool truncated = false;
};

/// Asks a question about a text, leaving `reserved` of `max_length` tokens for
/// the answer. The end of the text is cut to fit; the question never is.
/// Throws InputError if not even the question fits.
Prompt make_prompt(const Chat& chat, std::string_view text,
                   std::string_view question, size_t max_length,
                   size_t reserved);

}  // namespace ablate

#include "runners/extraction/prompts.h"

#include <fmt/format.h>

#include "runners/corpora/text.h"
#include "schema/errors.h"

namespace ablate {
namespace {

/// More than any token holds. A huge text is cut here before it is tokenized.
constexpr size_t kMostBytesInAToken = 64;

}  // namespace

Prompt make_prompt(const Chat& chat, std::string_view text,
                   std::string_view question, size_t max_length,
                   size_t reserved) {
  const auto with_first = [&](size_t bytes) {
    Prompt prompt{.user_turn = fmt::format(
                      "### Abstract ###\n{}\n\n\n### Question ###\n{}",
                      whole_characters(text, bytes), trimmed(question)),
                  .truncated = bytes < text.size()};
    prompt.tokens = chat.prompt(prompt.user_turn);
    return prompt;
  };
  const auto fits = [&](const Prompt& prompt) {
    return prompt.tokens.size() + reserved <= max_length;
  };

  size_t too_many = std::min(text.size(), max_length * kMostBytesInAToken);
  if (auto whole = with_first(too_many); fits(whole)) return whole;

  size_t enough = 0;
  auto best = with_first(enough);
  if (!fits(best)) {
    throw InputError(fmt::format(
        "a question of {} tokens and an answer of {} leave no room for the "
        "text in {}",
        best.tokens.size(), reserved, max_length));
  }
  while (too_many - enough > 1) {
    const size_t middle = (enough + too_many) / 2;
    if (auto prompt = with_first(middle); fits(prompt)) {
      best = std::move(prompt);
      enough = middle;
    } else {
      too_many = middle;
    }
  }
  return best;
}

}  // namespace ablate

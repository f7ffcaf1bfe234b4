#include "model_zoo/decoding/drafts.h"

#include <algorithm>

namespace ablate {

Tokens draft_after(std::span<const Token> tokens, size_t most) {
  constexpr size_t kLongestMatch = 8;
  size_t longest = 0;
  size_t after = 0;
  for (size_t end = 1; end < tokens.size(); ++end) {
    size_t length = 0;
    while (length < std::min(end, kLongestMatch) &&
           tokens[end - length - 1] == tokens[tokens.size() - length - 1]) {
      ++length;
    }
    if (length > longest) std::tie(longest, after) = std::pair(length, end);
  }
  const auto draft = tokens.subspan(
      after, std::min({most, 2 * longest, tokens.size() - after}));
  return {draft.begin(), draft.end()};
}

}  // namespace ablate

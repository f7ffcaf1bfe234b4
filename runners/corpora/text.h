#pragma once

#include <string>
#include <string_view>

namespace ablate {

bool is_utf8(std::string_view text);

/// What is left to compare when case, spacing and Unicode's alternative
/// spellings are ignored.
std::string comparable(std::string_view text);

/// At most the first `bytes`, without splitting a character.
std::string_view whole_characters(std::string_view text, size_t bytes);

std::string_view trimmed(std::string_view text);

}  // namespace ablate

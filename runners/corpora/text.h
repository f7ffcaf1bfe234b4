#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ablate {

bool is_utf8(std::string_view text);

/// What is left to compare when case, spacing and Unicode's alternative
/// spellings are ignored.
std::string comparable(std::string_view text);

/// The letters and digits of `comparable(text)`.
std::string letters_and_digits(std::string_view text);

/// A name with single, ordinary spaces inside it and none around it.
std::string tidied(std::string_view name);

/// The byte at which each character starts, and then the text's size.
std::vector<size_t> character_starts(std::string_view text);

/// At most the first `bytes`, without splitting a character.
std::string_view whole_characters(std::string_view text, size_t bytes);

std::string_view trimmed(std::string_view text);

}  // namespace ablate

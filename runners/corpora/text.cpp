#include "runners/corpora/text.h"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

namespace ablate {
namespace {

const utf8proc_uint8_t* as_bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

bool is_space(utf8proc_category_t category) {
  return category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL ||
         category == UTF8PROC_CATEGORY_ZP || category == UTF8PROC_CATEGORY_CC;
}

/// Spaces become a soft hyphen, which UTF8PROC_IGNORE then drops.
utf8proc_int32_t hide_space(utf8proc_int32_t point, void* /*unused*/) {
  return is_space(utf8proc_category(point)) ? 0xAD : point;
}

/// Gives `visit` the bytes and the category of each character. A byte that is
/// not UTF-8 counts as an unassigned character.
template <typename Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    const auto read =
        utf8proc_iterate(as_bytes(text), std::ssize(text), &point);
    const size_t size = read > 0 ? read : 1;
    visit(text.substr(0, size), utf8proc_category(point));
    text.remove_prefix(size);
  }
}

}  // namespace

bool is_utf8(std::string_view text) {
  return utf8proc_decompose(as_bytes(text), std::ssize(text), nullptr, 0,
                            UTF8PROC_STABLE) >= 0;
}

std::string comparable(std::string_view text) {
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map_custom(
      as_bytes(text), std::ssize(text), &result,
      static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                     UTF8PROC_CASEFOLD | UTF8PROC_IGNORE),
      hide_space, nullptr);
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return size < 0 ? std::string(text) : std::string(result, result + size);
}

std::string letters_and_digits(std::string_view text) {
  std::string kept;
  for_each_character(comparable(text), [&](auto bytes, auto category) {
    // The categories of letters, marks and numbers are consecutive.
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO) {
      kept += bytes;
    }
  });
  return kept;
}

std::string tidied(std::string_view name) {
  std::string tidy;
  for_each_character(name, [&](auto bytes, auto category) {
    if (!is_space(category)) {
      tidy += bytes;
    } else if (!tidy.ends_with(' ')) {
      tidy += ' ';
    }
  });
  return std::string(trimmed(tidy));
}

std::vector<size_t> character_starts(std::string_view text) {
  std::vector<size_t> starts{0};
  for_each_character(text, [&](auto bytes, auto /*category*/) {
    starts.push_back(starts.back() + bytes.size());
  });
  return starts;
}

std::string_view whole_characters(std::string_view text, size_t bytes) {
  while (bytes > 0 && bytes < text.size() && (text[bytes] & 0xC0) == 0x80) {
    --bytes;
  }
  return text.substr(0, bytes);
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

}  // namespace ablate

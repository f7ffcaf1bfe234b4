#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <string_view>

namespace ablate {

/// The columns that the text takes on a terminal.
inline size_t terminal_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const auto bytes =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                         std::ssize(text), &letter);
    width += utf8proc_charwidth(letter);
    text.remove_prefix(std::max<utf8proc_ssize_t>(bytes, 1));
  }
  return width;
}

}  // namespace ablate

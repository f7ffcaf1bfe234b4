#include "reports/render/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <set>
#include <span>

namespace ablate::reports {
namespace {

// In characters, at the size and with the least widths that print.css sets.
constexpr size_t kPaperWidth = 112;
constexpr size_t kLongTextWidth = 14;
constexpr size_t kDrawingWidth = 22;

/// The width of a text that wraps wherever it may.
size_t least_width(std::string_view text) {
  if (is_long(text)) return kLongTextWidth;
  size_t longest = 0;
  size_t word = 0;
  for (const char byte : text) {
    const bool continues_letter = (byte & 0xc0) == 0x80;
    word = byte == ' ' || byte == '\n' ? 0 : word + (continues_letter ? 0 : 1);
    longest = std::max(longest, word);
  }
  return longest;
}

}  // namespace

void name_apart(Table& table, size_t first, size_t count,
                std::string_view pattern) {
  std::set<std::string> others;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (i < first || i >= first + count)
      others.insert(boost::to_lower_copy(table.columns[i].title));
  }
  for (Column& column : std::span(table.columns).subspan(first, count)) {
    while (others.contains(boost::to_lower_copy(column.title)))
      column.title = fmt::format(fmt::runtime(pattern), column.title);
  }
}

bool is_long(std::string_view text) { return text.size() > 24; }

bool is_wider_than_paper(const Table& table) {
  size_t total = 0;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const Column& column = table.columns[i];
    size_t width = least_width(column.title);
    for (const std::vector<Entry>& row : table.rows) {
      if (i < row.size())
        width = std::max(
            {width, least_width(row[i].text), least_width(row[i].detail)});
    }
    total += column.content == Content::kDrawing ? kDrawingWidth : width + 1;
  }
  return total > kPaperWidth;
}

}  // namespace ablate::reports

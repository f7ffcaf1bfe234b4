#include "common/tables/headed_sheet.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "common/text.h"
#include "common/wording.h"

namespace ablate {
namespace {

/// The header and the separator are sought in this many rows.
constexpr size_t kFirstRows = 24;

struct SheetLayout {
  char separator = ',';
  size_t header = 0;  // Its line; 0 if the table has one column.
};

/// Whether it has something beyond its first cell, which a title has not.
bool is_wide(const SheetRow& row) {
  return row.filled() > (trimmed(row.cells[0]).empty() ? 0 : 1);
}

std::vector<SheetRow> first_rows(const std::filesystem::path& path,
                                 char separator) {
  SeparatedRows reader(path, separator);
  std::vector<SheetRow> rows;
  while (auto row = rows.size() < kFirstRows ? reader.next() : std::nullopt) {
    // Excel's hint at the separator.
    if (rows.empty() && row->cells[0].starts_with("sep=")) continue;
    rows.push_back(std::move(*row));
  }
  return rows;
}

/// Spreadsheets save a .csv with their locale's separator. Columns are taken by
/// name, so a wrong choice here ends in a refusal and never in a misreading.
SheetLayout layout_of(const std::filesystem::path& path, char usual) {
  std::optional<SheetLayout> ragged;
  std::optional<SheetLayout> titled;
  for (const char separator : {usual, '\t', ';', ',', '|'}) {
    const auto rows = first_rows(path, separator);
    const auto header = std::ranges::find_if(rows, is_wide);
    if (header == rows.end()) continue;
    const SheetLayout layout{separator, header->number};
    const bool even = std::all_of(header, rows.end(), [&](const auto& row) {
      return row.cells.size() == header->cells.size();
    });
    if (even && header == rows.begin()) return layout;
    // Decimal commas can make the header above them look like a title.
    if (even && header + 1 != rows.end() &&
        (!titled || layout.header < titled->header))
      titled = layout;
    if (!ragged && header == rows.begin()) ragged = layout;
  }
  return titled.value_or(ragged.value_or(SheetLayout{usual}));
}

/// The number of rows, if all are well formed and as wide as the header.
std::optional<size_t> even_rows(const std::filesystem::path& path,
                                const SheetLayout& layout, bool quoting) {
  SeparatedRows reader(path, layout.separator, quoting);
  size_t rows = 0;
  size_t width = 0;
  while (const auto row = reader.next()) {
    if (row->number < layout.header) continue;
    if (rows++ == 0) width = row->cells.size();
    if (reader.unclosed || reader.after_quote || reader.bare_quote ||
        row->cells.size() != width) {
      return std::nullopt;
    }
  }
  return rows;
}

/// Between tabs, pandas and Excel quote as in CSV, but GLUE and most scripts
/// write a text's quotes as they are.
bool uses_quoting(const std::filesystem::path& path,
                  const SheetLayout& layout) {
  if (layout.separator != '\t') return true;
  const auto plain = even_rows(path, layout, false);
  if (!plain) return true;
  const auto quoted = even_rows(path, layout, true);
  if (quoted && *quoted != *plain) {
    FilePlace{path}.refuse(fmt::format(
        "it has {} if quotes enclose cells, and {} if they are part of the "
        "text; save it as CSV or JSON Lines",
        count_of(*quoted - 1, "row"), *plain - 1));
  }
  return quoted.has_value();
}

FilePlace place_of_row(const std::filesystem::path& path, const SheetRow& row) {
  return {fmt::format("{}:{}", path.string(), row.number)};
}

void read_headed_text(const std::filesystem::path& path, char usual,
                      const std::function<void(SheetRow&)>& visit) {
  const auto layout = layout_of(path, usual);
  SeparatedRows reader(path, layout.separator, uses_quoting(path, layout));
  size_t width = 0;
  while (auto row = reader.next()) {
    if (row->number < layout.header) continue;
    const auto refuse = [&](const std::string& cause) {
      place_of_row(path, *row).refuse(cause);
    };
    if (reader.unclosed) {
      refuse("a quote that opens in this row is never closed");
    }
    if (reader.after_quote) {
      refuse(
          "a cell goes on after its closing quote; put quotes around the whole "
          "cell, and double those inside it");
    }
    auto& cells = row->cells;
    if (width == 0) width = cells.size();
    while (cells.size() > width && trimmed(cells.back()).empty()) {
      cells.pop_back();
    }
    if (cells.size() != width) {
      refuse(fmt::format(
          "the row has {} and the header has {}; put quotes around a text that "
          "has the separator or a line break in it",
          count_of(cells.size(), "cell"), width));
    }
    visit(*row);
  }
}

}  // namespace

void read_headed_sheet(const std::filesystem::path& path,
                       const std::function<void(SheetRow&)>& visit) {
  const auto extension = unpacked_extension(path);
  if (extension != ".xlsx") {
    read_headed_text(path, extension == ".tsv" ? '\t' : ',', visit);
    return;
  }
  auto rows = read_workbook(path);
  auto header = std::ranges::find_if(rows, is_wide);
  if (header == rows.end()) header = rows.begin();
  for (auto& row : std::span(header, rows.end())) {
    row.cells.resize(header->cells.size());
    visit(row);
  }
}

}  // namespace ablate

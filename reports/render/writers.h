#pragma once

// The formats other than HTML. They leave out drawings and controls.

#include "reports/render/document.h"

namespace ablate::reports {

std::string to_markdown(const Page& page);

/// Text on one line that can start no markup, link, formula or table cell.
std::string markdown_text(std::string_view text);

/// At the start of a line, more characters have a meaning.
std::string markdown_line(std::string_view text);

/// For a terminal: paragraphs, findings and tables, without headings.
std::string to_plain_text(const Sections& sections);

/// Table floats, for latex_file().
std::string to_latex(const Table& table, const std::string& caption);

/// Entries of numeric columns are written bare, and all others as text.
std::string to_csv(const Table& table);

}  // namespace ablate::reports

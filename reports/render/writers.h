#pragma once

// The formats other than HTML. They leave out drawings and controls.

#include "reports/render/document.h"

namespace ablate::reports {

std::string to_markdown(const Page& page);

/// For a terminal: paragraphs, findings and tables, without headings.
std::string to_plain_text(const Sections& sections);

/// Table floats that need only the booktabs package.
std::string to_latex(const Table& table, const std::string& caption);

/// Entries of numeric columns are written bare, and all others as text.
std::string to_csv(const Table& table);

}  // namespace ablate::reports

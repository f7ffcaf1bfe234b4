#pragma once

// In an example's text, ⟦LABEL: words⟧ marks a span, which pages highlight.

#include <string>
#include <string_view>
#include <vector>

namespace ablate {

/// With square brackets in place of those that would mark a span.
std::string without_marks(std::string text);

std::string marked_span(const std::string& label, const std::string& words);

struct MarkedPiece {
  std::string text;
  std::string label;  // Empty between spans.
};

/// A mark that is not whole stays as text.
std::vector<MarkedPiece> pieces_of(std::string_view text);

}  // namespace ablate

#include "schema/marks.h"

#include <boost/algorithm/string/replace.hpp>

namespace ablate {
namespace {

constexpr std::string_view kOpen = "⟦";
constexpr std::string_view kClose = "⟧";
constexpr std::string_view kAfterLabel = ": ";

}  // namespace

std::string without_marks(std::string text) {
  boost::replace_all(text, kOpen, "[");
  boost::replace_all(text, kClose, "]");
  return text;
}

std::string marked_span(const std::string& label, const std::string& words) {
  return std::string(kOpen) +
         without_marks(label + std::string(kAfterLabel) + words) +
         std::string(kClose);
}

std::vector<MarkedPiece> pieces_of(std::string_view text) {
  std::vector<MarkedPiece> pieces(1);
  for (size_t close = 0; (close = text.find(kClose)) != text.npos;) {
    const auto whole = text.substr(0, close + kClose.size());
    text.remove_prefix(whole.size());
    const size_t open = whole.rfind(kOpen);
    const size_t colon = whole.find(kAfterLabel, open);
    if (colon == whole.npos || colon == open + kOpen.size()) {
      pieces.back().text += whole;
      continue;
    }
    const auto between = [&](size_t first, size_t end) {
      return std::string(whole.substr(first, end - first));
    };
    pieces.back().text += between(0, open);
    pieces.push_back({between(colon + kAfterLabel.size(), close),
                      between(open + kOpen.size(), colon)});
    pieces.emplace_back();
  }
  pieces.back().text += text;
  return pieces;
}

}  // namespace ablate

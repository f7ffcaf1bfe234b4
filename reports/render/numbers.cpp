#include "reports/render/numbers.h"

#include <fmt/format.h>

#include <cmath>

namespace ablate::reports {
namespace {

std::string with_minus_sign(std::string text) {
  if (!text.starts_with('-')) return text;
  const bool zero = text.find_first_not_of("-0.") == std::string::npos;
  return text.replace(0, 1, zero ? "" : "−");
}

}  // namespace

std::string fixed(double value, int decimals) {
  if (!(std::abs(value) < 1e9) || decimals > 8) return significant(value);
  return with_minus_sign(fmt::format("{:.{}f}", value, decimals));
}

std::string significant(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "−Infinity";
  const bool whole = std::abs(value) >= 1e4 && std::abs(value) < 1e9;
  return with_minus_sign(whole ? fmt::format("{:.0f}", value)
                               : fmt::format("{:.4g}", value));
}

std::string abbreviated(double value) {
  for (const auto& [size, suffix] :
       {std::pair(1e9, "B"), std::pair(1e6, "M"), std::pair(1e3, "k")}) {
    if (std::abs(value) >= size && std::abs(value) < size * 1e3) {
      return significant(value / size) + suffix;
    }
  }
  return significant(value);
}

std::string duration_text(std::optional<double> seconds) {
  return seconds ? format_duration(*seconds) : kNoValue;
}

std::string bytes_text(std::optional<double> bytes) {
  return bytes ? format_bytes(*bytes) : kNoValue;
}

std::string p_text(std::optional<double> p) {
  if (!p) return kNoValue;
  return *p < 0.001 ? "< 0.001" : fixed(*p, 3);
}

std::string shortened(std::string text, size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && (text[bytes] & 0xc0) == 0x80) --bytes;
  text.resize(bytes);
  return text + "…";
}

}  // namespace ablate::reports

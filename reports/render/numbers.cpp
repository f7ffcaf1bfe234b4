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

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string duration_text(std::optional<double> seconds) {
  if (!seconds) return kNoValue;
  if (*seconds < 10) return fixed(*seconds, 1) + " s";
  if (*seconds < 120) return fixed(*seconds, 0) + " s";
  if (*seconds < 7200) return fixed(*seconds / 60, 0) + " min";
  if (*seconds < 172800) return fixed(*seconds / 3600, 1) + " h";
  return fixed(*seconds / 86400, 1) + " days";
}

std::string bytes_text(std::optional<double> bytes) {
  if (!bytes) return kNoValue;
  const double mebibytes = *bytes / (1 << 20);
  return mebibytes < 1000 ? fixed(mebibytes, 0) + " MiB"
                          : fixed(mebibytes / 1024, 1) + " GiB";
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

#include <cmath>

#include "harness/dashboard/pages.h"
#include "reports/render/numbers.h"

namespace ablate::dashboard {
namespace {

constexpr size_t kLongestValue = 500;

void flatten(const std::string& name, const Json& value,
             std::map<std::string, Json>& flat) {
  if (!value.is_object() || value.empty()) {
    flat[name] = value;
    return;
  }
  for (const auto& [key, inner] : value.items()) {
    flatten(std::string(name).append(".").append(key), inner, flat);
  }
}

}  // namespace

reports::Number number_in(const Json& value) {
  return value.is_number() ? reports::Number(value.get<double>())
                           : std::nullopt;
}

reports::Entry value_entry(const Json& value) {
  if (value.is_null()) return {.text = reports::kNoValue, .style = "quiet"};
  const std::string text = reports::shortened(display(value), kLongestValue);
  return {text, number_in(value), text.size() > 40 ? "prose" : ""};
}

reports::Entry score_entry(const Json& value) {
  const reports::Number number = number_in(value);
  if (!number) return value_entry(value);
  const bool share =
      *number == 0 || (std::abs(*number) >= 0.01 && std::abs(*number) <= 1);
  return {share ? reports::fixed(*number, 4) : reports::significant(*number),
          number};
}

reports::Entry state_entry(const Json& state, const Json& error) {
  return {.text = reports::state_words(state),
          .style = "state " + display(state),
          .detail =
              error.is_null() ? "" : reports::shortened(error, kLongestValue)};
}

std::string counts_text(const Json& counts) {
  std::string text;
  for (const auto& [name, count] : counts.items())
    text.append(text.empty() ? "" : " · ")
        .append(name)
        .append(" ")
        .append(display(count));
  return text;
}

std::string time_text(const Json& timestamp) {
  // PostgreSQL writes 2026-01-31T12:00:00.123+01:00.
  const std::string text = timestamp;
  const std::string zone = text.substr(text.find_last_of("+-"));
  return text.substr(0, 10) + " " + text.substr(11, 8) + " " +
         (zone == "+00:00" ? "UTC" : zone);
}

std::map<std::string, Json> flat_settings(const Json& settings) {
  std::map<std::string, Json> flat;
  for (const auto& [name, value] : settings.items()) flatten(name, value, flat);
  return flat;
}

}  // namespace ablate::dashboard

#include "harness/imports/sources/values.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <memory>

#include "common/text.h"
#include "harness/imports/sources/source_run.h"
#include "harness/study/settings.h"

namespace ablate::imports {
namespace {

template <typename Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};

  const auto [last, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || last != text.end()) return std::nullopt;
  return number;
}

/// An accent may be typed as part of its letter, or after it.
std::string composed(const std::string& text) {
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> bytes(
      utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())),
      std::free);
  return bytes ? reinterpret_cast<const char*>(bytes.get()) : text;
}

/// As a number it would lose what tells it from another: 007, or Python 3.10.
bool is_identifier(std::string_view name, std::string_view text) {
  const bool digits =
      text.find_first_not_of("0123456789") == std::string_view::npos;
  return (digits && text.size() > 1 && text[0] == '0') ||
         (digits && !whole_text_as<std::int64_t>(text)) ||
         (!digits && plain_name(name).ends_with("version"));
}

}  // namespace

std::optional<SourceStatus> status_of_word(std::string_view word) {
  using enum SourceStatus;
  static const std::map<std::string, SourceStatus> statuses = {
      {"finished", kFinished}, {"succeeded", kFinished},
      {"success", kFinished},  {"completed", kFinished},
      {"complete", kFinished}, {"done", kFinished},
      {"ok", kFinished},       {"failed", kFailed},
      {"fail", kFailed},       {"crashed", kFailed},
      {"error", kFailed},      {"killed", kKilled},
      {"cancelled", kKilled},  {"canceled", kKilled},
      {"preempted", kKilled},  {"running", kRunning},
      {"scheduled", kRunning}, {"pending", kRunning},
      {"queued", kRunning},    {"preempting", kRunning}};
  const auto found = statuses.find(plain_name(word));
  if (found == statuses.end()) return std::nullopt;
  return found->second;
}

std::optional<double> number_in_text(std::string_view text) {
  constexpr std::string_view kMinusSign = "\u2212";
  if (text.starts_with(kMinusSign))
    return whole_text_as<double>('-' +
                                 std::string(text.substr(kMinusSign.size())));
  // A Chinese or Japanese keyboard may give full-width digits.
  if (text.find('\xEF') != std::string_view::npos && is_utf8(text))
    return whole_text_as<double>(comparable(text));
  if (text.starts_with('+')) text.remove_prefix(1);
  return whole_text_as<double>(text);
}

bool means_no_value(std::string_view text) {
  constexpr std::string_view kWords[] = {"",     "None", "null",   "NULL",
                                         "NA",   "N/A",  "n/a",    "#N/A",
                                         "<NA>", "-",    "\u2013", "\u2014"};
  return std::ranges::count(kWords, text) > 0;
}

Json setting_value(std::string_view name, const Json& written) {
  if (!written.is_string()) return canonical(written);
  auto text = composed(tidied(as_valid_text(written)));
  if (means_no_value(text)) return nullptr;
  const auto word = lower_cased(text);
  if (word == "true" || word == "false") return word == "true";
  if (is_identifier(name, text)) return text;
  if (const auto whole = whole_text_as<std::int64_t>(text)) return *whole;
  const auto number = number_in_text(text);
  if (!number) return text;
  return std::isnan(*number) ? Json() : canonical(*number);
}

void add_setting(Json& settings, const std::string& name, const Json& written) {
  if (written.is_object()) {
    for (const auto& [key, value] : written.items())
      add_setting(settings,
                  name.empty() ? key : fmt::format("{}.{}", name, key), value);
  } else if (auto value = setting_value(name, written); !value.is_null()) {
    settings[as_valid_text(name)] = std::move(value);
  }
}

std::string plain_name(std::string_view name) {
  auto plain = lower_cased(trimmed(name));
  std::ranges::replace_if(
      plain, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return plain;
}

bool names_a_seed(std::string_view name) {
  const auto plain = plain_name(name);
  return plain.ends_with("seed") || plain.ends_with("random_state") ||
         plain.ends_with("seed_everything");
}

}  // namespace ablate::imports

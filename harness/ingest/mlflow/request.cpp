#include "harness/ingest/mlflow/request.h"

#include <fmt/format.h>

#include <charconv>
#include <regex>

#include "common/lenient_json.h"

namespace ablate::mlflow {
namespace {

const Json& field_of(const Json& object, const char* name) {
  static const Json absent;
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

[[noreturn]] void refuse_field(const char* name, const char* wanted) {
  refuse_as_invalid(fmt::format("'{}' must be {}", name, wanted));
}

}  // namespace

void refuse_as_invalid(const std::string& message) {
  throw Refusal(400, "INVALID_PARAMETER_VALUE", message);
}

void refuse_as_missing(const std::string& what) {
  throw Refusal(404, "RESOURCE_DOES_NOT_EXIST",
                fmt::format("there is no {:.300}: Ablate gives each job a "
                            "tracking server of its own, which starts empty",
                            what));
}

std::string text_field(const Json& object, const char* name) {
  const auto& value = field_of(object, name);
  if (value.is_structured()) refuse_field(name, "text");
  return value.is_null() ? "" : display(value);
}

std::string required_text(const Json& object, const char* name) {
  auto text = text_field(object, name);
  if (text.empty()) refuse_field(name, "given");
  return text;
}

/// Protocol Buffers may write a 64-bit integer as text.
std::int64_t integer_field(const Json& object, const char* name) {
  if (const auto& value = field_of(object, name); value.is_number_integer())
    return value.get<std::int64_t>();
  const auto text = text_field(object, name);
  const auto* const end = text.data() + text.size();
  std::int64_t number = 0;
  const auto parsed = std::from_chars(text.data(), end, number);
  if (!text.empty() && (parsed.ec != std::errc() || parsed.ptr != end))
    refuse_field(name, "a whole number");
  return number;
}

double number_field(const Json& object, const char* name) {
  const auto& value = field_of(object, name);
  if (value.is_number()) return value.get<double>();
  const auto named = non_finite_number(text_field(object, name));
  if (!named) refuse_field(name, "a number");
  return *named;
}

const Json& list_field(const Json& object, const char* name) {
  const auto& value = field_of(object, name);
  if (!value.is_array() && !value.is_null()) refuse_field(name, "a list");
  return value;
}

void add_pair(const Json& pair, Pairs& pairs) {
  auto key = required_text(pair, "key");
  pairs.insert_or_assign(std::move(key), text_field(pair, "value"));
}

void add_pairs(const Json& object, const char* name, Pairs& pairs) {
  for (const auto& pair : list_field(object, name)) add_pair(pair, pairs);
}

Json pairs_to_json(const Pairs& pairs) {
  auto list = Json::array();
  for (const auto& [key, value] : pairs)
    list.push_back({{"key", key}, {"value", value}});
  return list;
}

bool passes(const std::string& filter, const Json& attributes,
            const Pairs& params, const Pairs& tags) {
  constexpr size_t kLongest = 2000;  // std::regex recurses for each letter.
  static const std::regex comparison(
      R"x(\s*(?:(tag|param|attribute)s?\.)?[`"]?([^`"=!<>]*[^`"=!<>\s])[`"]?)x"
      R"x(\s*=\s*(['"])(.*?)\3\s*(?:and\s|$))x",
      std::regex::icase);
  bool passed = true;
  std::smatch found;
  for (auto rest = filter.begin(); rest != filter.end();
       rest = found[0].second) {
    if (filter.size() > kLongest ||
        !std::regex_search(rest, filter.end(), found, comparison,
                           std::regex_constants::match_continuous)) {
      refuse_as_invalid(
          "Ablate's tracking server searches only by comparisons such as "
          "tags.stage = 'final', joined by 'and'");
    }
    const auto key = found.str(2);
    const auto& pairs = found[1] == "tag" ? tags : params;
    if (found[1] == "tag" || found[1] == "param") {
      passed = passed && pairs.contains(key) && pairs.at(key) == found.str(4);
    } else {
      passed = passed && text_field(attributes, key.c_str()) == found.str(4);
    }
  }
  return passed;
}

}  // namespace ablate::mlflow

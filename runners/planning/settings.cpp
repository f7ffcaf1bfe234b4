#include "runners/planning/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "model_zoo/table.h"
#include "runners/corpora/text.h"

namespace ablate {
namespace {

std::string unless(bool right, const std::string& expected, const Json& value) {
  if (right) return {};
  return fmt::format("must be {}, not {}", expected,
                     whole_characters(to_text(value), 60));
}

std::string first_complaint(const Rule& rule, const Json& values) {
  for (const auto& value : values) {
    if (const auto complaint = rule(value); !complaint.empty()) {
      return "has an entry that " + complaint;
    }
  }
  return {};
}

}  // namespace

Rule whole_number(std::int64_t least, std::int64_t most) {
  return [=, expected = fmt::format("a whole number from {} to {}", least,
                                    most)](const Json& value) {
    return unless(value.is_number_integer() && value >= least && value <= most,
                  expected, value);
  };
}

Rule number(double least, double most) {
  return [=, expected = fmt::format("a number from {} to {}", least, most)](
             const Json& value) {
    return unless(value.is_number() && value >= least && value <= most,
                  expected, value);
  };
}

Rule positive_number() {
  return [](const Json& value) {
    return unless(value.is_number() && value > 0 && value <= 1e30,
                  "a number above 0", value);
  };
}

Rule true_or_false() {
  return [](const Json& value) {
    return unless(value.is_boolean(), "true or false", value);
  };
}

Rule some_text() {
  return [](const Json& value) {
    return unless(value.is_string() &&
                      !trimmed(value.get_ref<const std::string&>()).empty(),
                  "text", value);
  };
}

Rule one_of(std::vector<std::string> choices) {
  return [choices = std::move(choices)](const Json& value) {
    const auto word = display(value);
    if (std::ranges::count(choices, word) > 0) return std::string();
    return fmt::format("cannot be '{}'; {}", whole_characters(word, 60),
                       suggest(word, choices));
  };
}

Rule list_of(Rule rule) {
  return [rule = std::move(rule)](const Json& value) {
    return value.is_array() && !value.empty()
               ? first_complaint(rule, value)
               : unless(false, "a list such as [a, b]", value);
  };
}

Rule any_map() {
  return [](const Json& value) {
    return unless(value.is_object(), "a map of names to values", value);
  };
}

Rule map_of(Rule rule) {
  return [rule = std::move(rule)](const Json& value) {
    return value.is_object() ? first_complaint(rule, value) : any_map()(value);
  };
}

Rule or_absent(Rule rule) {
  return [rule = std::move(rule)](const Json& value) {
    return value.is_null() ? std::string() : rule(value);
  };
}

Json resolve_settings(const Json& given, const SettingTable& table,
                      const SettingPath& path) {
  const auto refuse = [&](const std::string& name, const std::string& message) {
    auto place = path;
    place.push_back(name);
    throw SettingError(place, message);
  };
  for (const auto& [name, value] : given.items()) {
    if (std::ranges::find(table, name, &Setting::name) == table.end()) {
      refuse(name, fmt::format("unknown setting '{}'; {}", name,
                               suggest(name, names_in(table))));
    }
  }
  auto resolved = Json::object();
  for (const auto& setting : table) {
    const bool is_given = given.contains(setting.name);
    const auto& value = is_given ? given[setting.name] : setting.fallback;
    if (const auto complaint = setting.rule(value); !complaint.empty()) {
      refuse(setting.name,
             is_given ? setting.name + " " + complaint
                      : fmt::format("the setting '{}' is missing: {}",
                                    setting.name, setting.description));
    }
    if (!value.is_null()) resolved[setting.name] = value;
  }
  return resolved;
}

Json settings_deciding(Decides kind, const Json& settings,
                       const SettingTable& table) {
  auto chosen = Json::object();
  for (const auto& setting : table) {
    if ((setting.decides & kind) != 0) {
      chosen[setting.name] = settings.at(setting.name);
    }
  }
  return chosen;
}

}  // namespace ablate

#pragma once

// Typed settings. Each row of a table names the member of a struct that gets
// its value, so a runner reads JSON in one place.

#include <optional>

#include "runners/kit/planning/settings.h"

namespace ablate {

template <typename Struct>
struct Field {
  /// The arguments after `member` are those of a Setting.
  template <typename Value>
  Field(Value Struct::* member, std::string name, Json fallback, Rule rule,
        std::string description, Decides decides = kBoth, Condition when = {})
      : setting{std::move(name), std::move(fallback),
                std::move(rule), std::move(description),
                decides,         std::move(when)},
        assign([member](const Json& value, Struct& settings) {
          convert(value, settings.*member);
        }) {}

  Setting setting;
  std::function<void(const Json&, Struct&)> assign;

 private:
  template <typename Value>
  static void convert(const Json& value, Value& member) {
    member = value.get<Value>();
  }
  template <typename Value>
  static void convert(const Json& value, std::optional<Value>& member) {
    member = value.get<Value>();
  }
};

template <typename Struct>
class Fields {
 public:
  Fields(std::initializer_list<Field<Struct>> fields) : fields_(fields) {}

  SettingTable table() const {
    SettingTable table;
    for (const auto& field : fields_) table.push_back(field.setting);
    return table;
  }

  /// A job is told only the settings in its key. The others read as their
  /// defaults, so they cannot affect its result.
  Struct read(const Json& settings) const {
    auto typed = Struct();
    for (const auto& [setting, assign] : fields_) {
      const auto given = settings.find(setting.name);
      const auto& value = given != settings.end() ? *given : setting.fallback;
      if (!value.is_null()) assign(value, typed);
    }
    return typed;
  }

 private:
  std::vector<Field<Struct>> fields_;
};

}  // namespace ablate

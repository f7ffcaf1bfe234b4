#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <system_error>
#include <vector>

#include "schema/errors.h"
#include "schema/json.h"

namespace ablate {

using SettingPath = std::vector<std::string>;

inline SettingPath below(SettingPath path, const std::string& name) {
  path.push_back(name);
  return path;
}

/// An InputError that the harness can trace to a line of the study file.
class SettingError : public InputError {
 public:
  SettingError(SettingPath path, const std::string& message)
      : InputError(message), path_(std::move(path)) {}

  const SettingPath& path() const { return path_; }

 private:
  SettingPath path_;
};

/// Runs `action`, laying what goes wrong with input or files on a setting.
template <typename Action>
decltype(auto) blaming(const SettingPath& path, const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw SettingError(path, error.what());
  } catch (const std::system_error& error) {
    throw SettingError(path, error.what());
  }
}

/// Says what a value should have been, or nothing if it is right.
using Rule = std::function<std::string(const Json&)>;

Rule whole_number(std::int64_t least, std::int64_t most);
Rule number(double least, double most);
Rule positive_number();
Rule true_or_false();
Rule some_text();
Rule one_of(std::vector<std::string> choices);
Rule list_of(Rule rule);
Rule any_map();
Rule map_of(Rule rule);
Rule or_absent(Rule rule);

/// The kinds of job whose result a setting decides by its mere value.
enum Decides { kNeither = 0, kTraining = 1, kEvaluation = 2, kBoth = 3 };

struct Setting {
  std::string name;
  Json fallback;  // A setting is required if its rule refuses this.
  Rule rule;
  std::string description;
  Decides decides = kNeither;
};
using SettingTable = std::vector<Setting>;

inline SettingTable joined(SettingTable first, const SettingTable& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Checks the settings, which lie at `path`, and fills in their defaults.
Json resolve_settings(const Json& given, const SettingTable& table,
                      const SettingPath& path = {});

/// Those of the resolved settings that decide a kind of job.
Json settings_deciding(Decides kind, const Json& settings,
                       const SettingTable& table);

}  // namespace ablate

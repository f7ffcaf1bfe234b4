#include "harness/imports/variation.h"

#include <algorithm>
#include <bitset>
#include <boost/regex.hpp>
#include <map>
#include <set>

#include "harness/imports/sources/values.h"

namespace ablate::imports {
namespace {

constexpr size_t kMostDefaultLevels = 50;
constexpr size_t kFewLevels = 8;

/// Nearly every run has a value of its own, as of an id or a rate that was
/// drawn at random.
bool is_scattered(const Variable& variable) {
  const size_t levels = variable.levels();
  return levels > kMostDefaultLevels ||
         (levels > kFewLevels && 2 * levels > variable.codes.size());
}

/// Nobody chose it in order to see its effect.
bool names_a_circumstance(const std::string& name) {
  static const boost::regex words(
      "(.*[._])?(date|time|timestamp|runtime|duration|seconds|host|hostname|"
      "port|user)"
      "|id|run|trial|repeat|experiment");
  return names_a_seed(name) || boost::regex_match(plain_name(name), words);
}

/// Whether it has a value for each combination of other settings that were
/// crossed, as a name such as "lora-r8" has.
bool labels_a_cell(const Variable& variable,
                   const std::vector<const Variable*>& others) {
  std::vector<std::vector<int>> cells(variable.codes.size());
  size_t effects = 1;
  for (const Variable* other : others) {
    if (other->levels() >= variable.levels() || !determines(variable, *other))
      continue;
    effects += other->levels() - 1;
    for (size_t run = 0; run < cells.size(); ++run)
      cells[run].push_back(other->codes[run]);
  }
  return variable.levels() > effects && effects > 1 &&
         std::set(cells.begin(), cells.end()).size() == variable.levels();
}

bool only_follows(const Variable& follower, const Variable& leader) {
  if (!determines(leader, follower)) return false;
  if (leader.levels() == follower.levels()) return true;
  // A rank shows that the method is LoRA, and a method may have its own range
  // of learning rates. The method is still what is to be compared.
  return !applies_by(leader, follower) &&
         (!leader.is_numeric() || follower.is_numeric());
}

}  // namespace

bool Variable::is_numeric() const {
  return std::ranges::all_of(values, &Json::is_number);
}

std::vector<Variable> variables_of(const std::vector<const Json*>& settings) {
  std::map<std::string, std::pair<Variable, std::map<Json, int>>> by_name;
  for (size_t run = 0; run < settings.size(); ++run) {
    for (const auto& [name, value] :
         settings[run]->get_ref<const Json::object_t&>()) {
      auto& [variable, places] = by_name[name];
      variable.codes.resize(settings.size(), Variable::kAbsent);
      const auto [place, is_new] =
          places.try_emplace(value, static_cast<int>(places.size()));
      if (is_new) variable.values.push_back(value);
      variable.codes[run] = place->second;
    }
  }
  std::vector<Variable> variables;
  variables.reserve(by_name.size());
  for (auto& [name, entry] : by_name) {
    Variable& variable = variables.emplace_back(std::move(entry.first));
    variable.name = name;
    variable.is_sometimes_absent =
        std::ranges::count(variable.codes, Variable::kAbsent) > 0;
  }
  return variables;
}

bool determines(const Variable& one, const Variable& other) {
  std::vector<std::optional<int>> implied(one.values.size() + 1);
  for (size_t run = 0; run < one.codes.size(); ++run) {
    auto& known = implied[one.codes[run] + 1];
    if (known && known != other.codes[run]) return false;
    known = other.codes[run];
  }
  return true;
}

bool applies_by(const Variable& variable, const Variable& other) {
  if (!variable.is_sometimes_absent || variable.name == other.name)
    return false;
  Variable presence = variable;
  for (int& code : presence.codes) code = std::min(code, 0);
  return determines(other, presence);
}

bool names_an_output(const std::string& name) {
  static const boost::regex words(
      "(.*[._/"
      "])?(output|out|log|logging|save|work|root|ckpt|checkpoint|run|exp|"
      "experiment|job|"
      "hub_model)_?(dir|path|folder|file|name|id)");
  return boost::regex_match(plain_name(name), words);
}

std::vector<const Variable*> likely_axes(
    const std::vector<Variable>& variables) {
  std::vector<const Variable*> axes;
  for (const Variable& variable : variables) {
    if (variable.levels() > 1 && !is_scattered(variable) &&
        !names_an_output(variable.name) &&
        !names_a_circumstance(variable.name)) {
      axes.push_back(&variable);
    }
  }
  const auto all = axes;
  std::erase_if(
      axes, [&](const Variable* axis) { return labels_a_cell(*axis, all); });
  // Of several that move together, the first stands for the others.
  std::ranges::stable_sort(axes, {}, [](const Variable* axis) {
    return std::tuple(axis->is_sometimes_absent, !axis->values[0].is_string(),
                      plain_name(axis->name) != "method", axis->name.size());
  });
  std::set<const Variable*> followers;
  for (const Variable* leader : axes) {
    for (const Variable* other : axes) {
      if (other != leader && !followers.contains(leader) &&
          only_follows(*other, *leader))
        followers.insert(other);
    }
  }
  std::erase_if(axes,
                [&](const Variable* axis) { return followers.contains(axis); });
  return axes;
}

bool are_confounded(const Variable& axis, const Variable& other_axis) {
  std::set<int> own;
  std::set<int> others;
  std::set<std::pair<int, int>> together;
  for (size_t run = 0; run < axis.codes.size(); ++run) {
    if (std::min(axis.codes[run], other_axis.codes[run]) == Variable::kAbsent)
      continue;
    own.insert(axis.codes[run]);
    others.insert(other_axis.codes[run]);
    together.emplace(axis.codes[run], other_axis.codes[run]);
  }
  return std::min(own.size(), others.size()) > 1 &&
         together.size() == std::max(own.size(), others.size());
}

bool changes_with(const Variable& setting, const Variable& axis) {
  if (is_scattered(setting)) return false;
  std::vector<std::bitset<kMostDefaultLevels + 1>> used(axis.values.size());
  for (size_t run = 0; run < axis.codes.size(); ++run) {
    if (axis.codes[run] != Variable::kAbsent)
      used[axis.codes[run]].set(setting.codes[run] + 1);
  }
  return std::ranges::any_of(used, [&](const auto& one) {
    return std::ranges::any_of(
        used, [&](const auto& other) { return (one & other).none(); });
  });
}

}  // namespace ablate::imports

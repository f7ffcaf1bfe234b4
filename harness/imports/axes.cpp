#include "harness/imports/axes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <map>
#include <set>
#include "common/errors.h"
#include "harness/imports/sources/values.h"
#include "harness/study/study.h"

namespace ablate::imports {
namespace {

constexpr size_t kMostLikelyAxes = 12;
constexpr size_t kMostNamedAxes = 100;
constexpr size_t kMostLevels = 200;

bool is_listed(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

std::vector<std::string> varying_names(const std::vector<Variable>& variables) {
  std::vector<std::string> names;
  for (const Variable& variable : variables) {
    if (variable.levels() > 1) names.push_back(variable.name);
  }
  return names;
}

/// An axis is a column of the study's view, beside these.
bool can_name_a_column(const std::string& name, const ImportOptions& options) {
  return !name.empty() && name.size() <= kMaxNameLength &&
         !is_listed({"run_id", "seed", "state", "selected",
                     "test_" + options.metric, "validation_" + options.metric},
                    name);
}

const Variable& named_variable(const std::string& name,
                               const std::vector<Variable>& variables,
                               const ImportOptions& options) {
  if (!can_name_a_column(name, options)) {
    throw InputError(
        fmt::format("'{}' cannot be an axis: in the study's SQL view, that "
                    "name is taken or longer than {} bytes",
                    name, kMaxNameLength));
  }
  const auto found = std::ranges::find(variables, name, &Variable::name);
  if (found == variables.end()) {
    throw InputError(fmt::format("no run with a score has the setting '{}'; {}",
                                 name,
                                 suggest(name, varying_names(variables))));
  }
  if (found->levels() > kMostLevels) {
    throw InputError(fmt::format(
        "'{}' has {} values, and an imported axis may have at most {}", name,
        found->levels(), kMostLevels));
  }
  return *found;
}

void add_likely_axes(const std::vector<Variable>& variables,
                     const ImportOptions& options,
                     std::vector<const Variable*>& chosen) {
  const auto named = chosen;
  for (const Variable* likely : likely_axes(variables)) {
    const auto stands_for_it = [&](const Variable* other) {
      return determines(*other, *likely) && determines(*likely, *other);
    };
    if (can_name_a_column(likely->name, options) &&
        std::ranges::none_of(named, stands_for_it))
      chosen.insert(chosen.end() - std::ssize(named), likely);
  }
  auto varying = varying_names(variables);
  if (chosen.size() > kMostLikelyAxes) {
    throw InputError(
        fmt::format("{} settings vary independently; choose those to compare "
                    "with --axes: {}",
                    chosen.size(), fmt::join(varying, ", ")));
  }
  if (chosen.empty() && !varying.empty()) {
    throw InputError(
        fmt::format("no setting looks like one to compare. These vary: {}. "
                    "Name some under --axes, or all "
                    "under --ignore",
                    fmt::join(varying, ", ")));
  }
}

/// A rank does not apply without an adapter. But where no axis explains why a
/// setting is absent, as with a weight decay of None, that is a level.
void find_condition(const std::vector<const Variable*>& chosen,
                    ImportedAxis& axis) {
  const Variable& own = *axis.variable;
  if (!own.is_sometimes_absent) return;
  const auto parent = std::ranges::find_if(chosen, [&](const Variable* other) {
    return applies_by(own, *other) && !applies_by(*other, own);
  });
  if (parent == chosen.end()) {
    axis.levels.emplace_back(nullptr);
    return;
  }
  axis.parent = *parent;
  for (size_t run = 0; run < own.codes.size(); ++run) {
    const int code = axis.parent->codes[run];
    const Json level =
        code == Variable::kAbsent ? Json() : axis.parent->values[code];
    if (own.codes[run] != Variable::kAbsent &&
        std::ranges::count(axis.parent_levels, level) == 0)
      axis.parent_levels.push_back(level);
  }
}

}  // namespace

std::vector<ImportedAxis> choose_axes(const std::vector<Variable>& variables,
                                      const ImportOptions& options) {
  std::vector<const Variable*> chosen;
  for (const auto& name : options.named_axes())
    chosen.push_back(&named_variable(name, variables, options));
  if (chosen.size() > kMostNamedAxes)
    throw InputError(
        fmt::format("a study may have at most {} axes", kMostNamedAxes));
  if (options.axes.empty()) add_likely_axes(variables, options, chosen);
  std::vector<ImportedAxis> axes(chosen.size());
  std::vector<std::string> names;
  for (size_t place = 0; place < chosen.size(); ++place) {
    axes[place].variable = chosen[place];
    axes[place].levels = chosen[place]->values;
    find_condition(chosen, axes[place]);
    names.push_back(chosen[place]->name);
  }
  for (const auto& [name, level] : options.baselines) {
    if (!is_listed(names, name))
      throw InputError(fmt::format("--baseline: there is no axis '{}'; {}",
                                   name, suggest(name, names)));
  }
  return axes;
}

void order_levels(ImportedAxis& axis, const ImportOptions& options) {
  auto& levels = axis.levels;
  if (std::ranges::none_of(levels, [](const Json& level) {
        return level.is_string() || level.is_structured();
      }))
    std::ranges::sort(levels);
  std::ranges::stable_partition(levels, [](const Json& level) {
    return level.is_null() ||
           is_listed({"baseline", "base", "control", "default", "none", "off"},
                     plain_name(display(level)));
  });
  const auto given = options.baselines.find(axis.name());
  if (given == options.baselines.end()) return;
  const auto baseline =
      std::ranges::find(levels, setting_value(axis.name(), given->second));
  if (baseline == levels.end()) {
    std::vector<std::string> known(levels.size());
    std::ranges::transform(levels, known.begin(), display);
    throw InputError(fmt::format("--baseline: {} has no level '{}'; {}",
                                 axis.name(), given->second,
                                 suggest(given->second, known)));
  }
  std::rotate(levels.begin(), baseline, baseline + 1);
}

namespace {

/// A number for each level of the axis; the same where the setting takes the
/// same values.
std::vector<size_t> level_groups(const ImportedAxis& axis,
                                 const Variable& setting) {
  const Variable& variable = *axis.variable;
  std::map<Json, std::set<int>> used;
  for (size_t run = 0; run < variable.codes.size(); ++run) {
    const int code = variable.codes[run];
    used[code == Variable::kAbsent ? Json() : variable.values[code]].insert(
        setting.codes[run]);
  }
  std::map<std::set<int>, size_t> numbers;
  std::vector<size_t> groups;
  groups.reserve(axis.levels.size());
  for (const Json& level : axis.levels)
    groups.push_back(
        numbers.try_emplace(used[level], numbers.size()).first->second);
  return groups;
}

}  // namespace

Json other_variation(const std::vector<Variable>& variables,
                     const std::vector<ImportedAxis>& axes,
                     const ImportOptions& options) {
  Json found = {{"confounded", Json::object()},
                {"level_groups", Json::object()},
                {"uncompared", Json::array()}};
  for (const Variable& setting : variables) {
    const bool is_axis =
        std::ranges::count(axes, &setting, &ImportedAxis::variable) > 0;
    if (setting.levels() < 2 || is_listed(options.tune, setting.name) ||
        (!is_axis &&
         (names_an_output(setting.name) || names_a_seed(setting.name)))) {
      continue;
    }
    bool explained = is_axis;
    for (const ImportedAxis& axis : axes) {
      if (axis.variable == &setting || is_listed(options.tune, axis.name()) ||
          !(is_axis ? are_confounded(*axis.variable, setting)
                    : changes_with(setting, *axis.variable))) {
        continue;
      }
      // What follows a `by` axis is the same within each comparison.
      if (is_listed(options.by, axis.name())) {
        explained = explained || determines(*axis.variable, setting);
        continue;
      }
      found["confounded"][axis.name()].push_back(setting.name);
      found["level_groups"][axis.name()][setting.name] =
          level_groups(axis, setting);
      explained = true;
    }
    if (!explained) found["uncompared"].push_back(setting.name);
  }
  return found;
}

}  // namespace ablate::imports

#pragma once

// How the settings of a set of runs vary, and which vary together.

#include <string>
#include <vector>

#include "common/json.h"

namespace ablate::imports {

/// One setting over all of the runs.
struct Variable {
  static constexpr int kAbsent = -1;

  std::string name;
  std::vector<Json> values;  // In the order of their first use.
  std::vector<int> codes;    // For each run, a place in `values`.
  bool is_sometimes_absent = false;

  /// Being absent counts as one.
  size_t levels() const {
    return values.size() + (is_sometimes_absent ? 1 : 0);
  }
  bool is_numeric() const;
};

/// Every setting that any of them has, by name.
std::vector<Variable> variables_of(const std::vector<const Json*>& settings);

/// Whether runs that agree in `one` also agree in `other`.
bool determines(const Variable& one, const Variable& other);

/// Whether `other` has it at some of its levels, and lacks it at the rest.
bool applies_by(const Variable& variable, const Variable& other);

/// The varying settings that can be compared, without those that only follow
/// another. docs/importing.md states the rules.
std::vector<const Variable*> likely_axes(
    const std::vector<Variable>& variables);

/// Whether it says where a run was saved or what it was called.
bool names_an_output(const std::string& name);

/// Whether the effects of two axes cannot be told apart.
bool are_confounded(const Variable& axis, const Variable& other_axis);

/// Whether some two levels of the axis have no value of the setting in common.
bool changes_with(const Variable& setting, const Variable& axis);

}  // namespace ablate::imports

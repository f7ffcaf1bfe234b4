#pragma once

// The key `labels`: how reports write a study's names.

#include <map>

#include "harness/study/yaml.h"

namespace ablate {

/// Each axis's levels, by its name.
using AxisLevels = std::map<std::string, std::vector<Json>>;

/// Adds the axes and levels that a study file lists, whether or not they ran.
void add_written_axes(const Yaml& document, AxisLevels& axes);

/// Checks the value of `labels`, which may be absent, and gives it in the form
/// that is stored: `axes`, `tasks` and `metrics` map names to `text`, `latex`
/// and `goal`, and `levels` does so for each axis, by a level's JSON.
Json read_labels(const Yaml* labels, const AxisLevels& axes);

/// Only its runs show which tasks and metrics a study has. Throws InputError
/// if `labels` names another, or makes two of them read alike. `titles` has
/// what each reads as without a label, and `key` is "tasks" or "metrics".
void check_labelled_names(const Yaml& labels, const std::string& key,
                          const std::map<std::string, std::string>& titles);

/// Why this LaTeX would swallow the rest of a table; empty if it would not.
std::string latex_fault(std::string_view latex);

}  // namespace ablate

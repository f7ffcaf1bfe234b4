#pragma once

#include "harness/imports/sources/request.h"
#include "harness/imports/variation.h"

namespace ablate::imports {

struct ImportedAxis {
  const Variable* variable = nullptr;
  std::vector<Json> levels;  // The baseline first; null stands for no value.
  /// The axis at some of whose levels alone this one applies, and those levels.
  const Variable* parent = nullptr;
  std::vector<Json> parent_levels;

  const std::string& name() const { return variable->name; }
};

/// The axes that the options name or, without --axes, that are likely as well.
/// They point into `variables`. Throws InputError.
std::vector<ImportedAxis> choose_axes(const std::vector<Variable>& variables,
                                      const ImportOptions& options);

/// Numbers rise. Other levels stay as they came, but a likely baseline leads.
void order_levels(ImportedAxis& axis, const ImportOptions& options);

/// {confounded, level_groups, uncompared}, as in reports::Imported.
Json other_variation(const std::vector<Variable>& variables,
                     const std::vector<ImportedAxis>& axes,
                     const ImportOptions& options);

}  // namespace ablate::imports

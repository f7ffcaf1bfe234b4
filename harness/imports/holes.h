#pragma once

#include "harness/imports/axes.h"

namespace ablate::imports {

/// Nobody drew a grid's holes at random, so where the cells that `ran` can be
/// compared directly, only they are, and this is empty. For a sparse grid, as a
/// random search leaves, it is the places of the levels of every cell, and a
/// regression stands in for those without runs.
std::vector<std::vector<int>> cells_to_fit(
    const std::vector<ImportedAxis>& axes, const std::vector<Json>& ran,
    const ImportOptions& options);

}  // namespace ablate::imports

#pragma once

#include "harness/planning/survey.h"

namespace ablate {

/// An axis is idle where all its levels give a built-in runner the same jobs,
/// as `rank` does under `adapter: ia3`.
///
/// Returns a note for each axis that is idle everywhere. Throws InputError for
/// a compared axis that is idle in only some cells, if runs have their own
/// seeds: those cells would look like evidence that it has no effect.
std::vector<std::string> check_idle_axes(const Study& study,
                                         const Survey& survey);

}  // namespace ablate

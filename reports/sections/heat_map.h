#pragma once

#include "reports/sections/sections.h"

namespace ablate::reports {

/// The tuned cells that pass the filter, shaded within each `by` group.
Table heat_map(const Wording& words, const Addresses& addresses,
               const Levels& filter);

}  // namespace ablate::reports

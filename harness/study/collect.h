#pragma once

#include "harness/study/study.h"

namespace ablate {

/// Reads `collect` and `splits`, once the command and the metric are known.
void read_collect(Study& study);

}  // namespace ablate

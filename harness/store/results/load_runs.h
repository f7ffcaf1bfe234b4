#pragma once

#include "harness/store/results/outline.h"
#include "harness/store/results/snapshot.h"

namespace ablate {

/// The outline's results, with every current run.
reports::Results load_runs(Snapshot& snapshot, const Outline& outline);

}  // namespace ablate

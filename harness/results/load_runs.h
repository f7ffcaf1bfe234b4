#pragma once

#include "harness/results/outline.h"
#include "harness/results/read_transaction.h"

namespace ablate {

/// The outline's results, with every current run.
/// `every_task` also keeps the tasks of a run that has no overall score.
reports::Results load_runs(ReadTransaction& snapshot, const Outline& outline,
                           bool every_task = false);

}  // namespace ablate

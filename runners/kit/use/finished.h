#pragma once

// What `predict` and `export` know of a finished run.

#include <deque>

#include "runners/kit/training/jobs.h"

namespace ablate {

/// One task of a finished run, with the checkpoint that gave its scores.
struct FinishedTask {
  Task task;
  Checkpoint checkpoint;
  ModelContext context;  // For inference. It points to `task`.

  /// "epoch 2", "step 40", "the untuned model" or "the majority baseline".
  std::string describe() const;
};

/// The task of that name, or all if it is empty, in the order of their names.
/// Throws InputError, also if the model's files are no longer the run's.
std::deque<FinishedTask> finished_tasks(const Runner& runner,
                                        const FinishedRun& run,
                                        const std::string& name);

}  // namespace ablate

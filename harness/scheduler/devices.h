#pragma once

// Whether the built-in runner's jobs can have GPUs.

#include "harness/scheduler/slurm_commands.h"
#include "schema/plan.h"

namespace ablate {

/// Why the built-in runner cannot use this machine's GPUs, if it cannot.
std::optional<std::string> runner_gpu_fault();

struct SlurmDevices {
  bool auto_takes_gpu = false;
  bool any_gpu = false;
};

/// `device: auto` takes a GPU if Slurm would give one to a job like `trial`,
/// and says which it is. Throws InputError if the study asks for GPUs that the
/// runner could not use.
SlurmDevices devices_on_slurm(const Plan& plan, const SlurmBatch& batch,
                              JobForSlurm trial);

}  // namespace ablate

#include "harness/scheduler/devices.h"

#include <algorithm>

#include "harness/system/console.h"
#include "harness/system/host.h"
#include "harness/system/process.h"
#include "schema/errors.h"

namespace ablate {
namespace {

const std::string kNoCuda =
    "Ablate was built without CUDA; set ABLATE_LIBTORCH=cuda to have the "
    "launcher build it with CUDA";

/// A runner that is absent or broken has none.
RunnerDevices runner_devices() {
  const auto runner = sibling_program("ablate-runner");
  if (!std::filesystem::exists(runner)) return {};
  const auto finished =
      run_to_end({.arguments = {runner, "devices"},
                  .environment = environment_without_database()});
  if (!finished.exit.succeeded()) return {};
  return Json::parse(finished.output);
}

}  // namespace

std::optional<std::string> runner_gpu_fault() {
  const auto devices = runner_devices();
  if (!devices.cuda) return kNoCuda;
  if (devices.gpus > 0) return std::nullopt;
  return "libtorch finds no GPU; the NVIDIA driver may be too old for it";
}

SlurmDevices devices_on_slurm(const Plan& plan, const SlurmBatch& batch,
                              JobForSlurm trial) {
  const auto any_has = [&](const char* device) {
    return std::ranges::count(plan.jobs, device, &Job::device) > 0;
  };
  const auto& gpus = batch.study.resources.gpus;
  const auto& slurm_gpus = batch.study.slurm.gpus;
  const bool may_take = any_has("auto") && gpus != 0 && slurm_gpus != "0";
  const bool must_take = may_take && (gpus || !slurm_gpus.empty());
  const bool needed = must_take || any_has("cuda");
  if (!may_take && !needed) return {};

  const bool has_cuda = runner_devices().cuda;
  if (needed && !has_cuda)
    throw InputError("the study asks for GPUs, but " + kNoCuda);
  if (must_take || !may_take) return {must_take, true};
  try {
    trial.gpus = 1;
    batch.submit(trial, true);
  } catch (const SlurmError& error) {
    say("note: jobs with `device: auto` run on CPUs, since Slurm would not "
        "give them a GPU: " +
        std::string(error.what()));
    return {false, needed};
  }
  say(has_cuda ? "note: jobs with `device: auto` take one GPU each"
               : "warning: jobs run on CPUs though Slurm has GPUs, since " +
                     kNoCuda);
  return {has_cuda, has_cuda};
}

}  // namespace ablate

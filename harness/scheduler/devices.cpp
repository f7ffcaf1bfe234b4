#include "harness/scheduler/devices.h"

#include <fmt/format.h>

#include "harness/system/process.h"
#include "harness/system/runner_program.h"

namespace ablate {
namespace {

/// A runner that is absent has none.
RunnerDevices runner_devices() {
  const auto runner = runner_program();
  if (!std::filesystem::exists(runner)) return {};
  const auto finished =
      run_to_end({.arguments = {runner, "devices"},
                  .environment = environment_without_database()});
  if (finished.exit.succeeded()) return Json::parse(finished.output);
  throw std::runtime_error(
      fmt::format("the runner ended with {} as it looked for GPUs: {}",
                  finished.exit.describe(), last_line(finished.errors)));
}

}  // namespace

bool runner_has_cuda() { return runner_devices().cuda; }

void try_runner_on_gpus(Capacity& capacity) {
  // A worker asks again once it has had it built.
  if (runner_awaits_building()) return;
  try {
    const auto devices = runner_devices();
    capacity.runner_lacks_cuda = !devices.cuda;
    if (!devices.cuda) {
      capacity.gpu_fault = kNoCuda;
    } else if (devices.gpus == 0) {
      capacity.gpu_fault =
          "libtorch finds no GPU; the NVIDIA driver may be too old for it. "
          "`device: cpu` runs jobs on the CPU";
    }
  } catch (const std::runtime_error& error) {
    capacity.gpu_fault = error.what();
  }
}

}  // namespace ablate

#include "harness/system/runner_program.h"

#include <unistd.h>

#include <csignal>

#include "common/user_folders.h"
#include "harness/system/console.h"
#include "harness/system/host.h"
#include "harness/system/process.h"

namespace ablate {
namespace {

constexpr auto kRunnerName = "ablate-runner";
constexpr auto kBuilderVariable = "ABLATE_BUILDER";

}  // namespace

bool runner_awaits_building() {
  return environment_value(kBuilderVariable) &&
         !exists(sibling_program(kRunnerName));
}

std::filesystem::path runner_program() {
  if (runner_awaits_building()) {
    say("ablate: building the runner for built-in tasks, with libtorch; this "
        "takes a few minutes, once");
    const auto builder = environment_value(kBuilderVariable).value_or("");
    if (!run_to_end({.arguments = {builder, kRunnerName},
                     .errors = STDERR_FILENO,
                     .signal_when_orphaned = SIGTERM})
             .exit.succeeded()) {
      throw std::runtime_error("the runner could not be built");
    }
  }
  return sibling_program(kRunnerName);
}

}  // namespace ablate

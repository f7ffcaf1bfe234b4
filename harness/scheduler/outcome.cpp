#include "harness/scheduler/outcome.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "harness/scheduler/failure_cause.h"
#include "harness/system/console.h"
#include "harness/system/process.h"

namespace ablate {
namespace {

Outcome judge_stop(const Ending& ending, const Launch& launch) {
  if (ending.stop == StopCause::kTimeout) {
    return {"timed_out",
            fmt::format("it ran past its timeout of {}",
                        format_duration(std::max(1.0, launch.timeout)))};
  }
  // The database knows whether it was paused or pruned.
  if (ending.stop == StopCause::kCancelled ||
      ending.stop == StopCause::kPruning)
    return {"cancelled",
            "it was stopped, as its run was cancelled, changed or left out",
            true};
  return {"interrupted",
          ending.saved_something
              ? "it was asked to stop, and has a checkpoint"
              : "it was asked to stop before it had saved anything new",
          ending.saved_something};
}

Outcome judge_failure(const Ending& ending, const Launch& launch) {
  const auto cause = find_failure_cause(ending.long_log_tail);
  const auto own = Exit::from_wait_status(ending.guard.wait_status);
  // A launcher exits with 1 however its rank ended.
  const auto exit =
      own.signal == 0 && cause.rank_exit && !cause.rank_exit->succeeded()
          ? *cause.rank_exit
          : own;
  if (exit.status == kExitInterrupted) return judge_stop(ending, launch);
  // A shell passes on its child's death as 128 plus the signal.
  const auto died_of = [&](int signal) {
    return exit.signal == signal || exit.status == 128 + signal;
  };
  if (ending.kernel_killed_for_memory &&
      (died_of(SIGKILL) ||
       cause.line.find("killed by signal: Killed") != std::string::npos)) {
    return {"out_of_memory", "the kernel killed it for lack of memory"};
  }
  if (died_of(SIGKILL) || died_of(SIGTERM) || died_of(SIGHUP)) {
    return {"lost", "something killed it: " + exit.describe()};
  }
  if (cause.out_of_memory) return {"out_of_memory", cause.line};
  return {"failed", cause.line.empty() ? exit.describe()
                                       : exit.describe() + ": " + cause.line};
}

Outcome judge_state(const Ending& ending, const Launch& launch) {
  const auto exit = Exit::from_wait_status(ending.guard.wait_status);
  if (ending.full_disk) {
    return {"interrupted",
            fmt::format("the disk that holds {} is full", *ending.full_disk),
            true};
  }
  if (ending.guard.start_errno != 0) {
    const auto program =
        launch.payload.value("command", Json{"ablate-runner"})[0];
    return {"failed", fmt::format("cannot start '{}': {}", display(program),
                                  std::strerror(ending.guard.start_errno))};
  }
  if (ending.diverged) return {"diverged", ending.diverged};
  if (ending.events_fault) return {"failed", ending.events_fault};
  if (ending.guard.over_memory) {
    return {
        "out_of_memory",
        fmt::format("it used more than the {} of resources.memory",
                    format_bytes(static_cast<double>(launch.memory_limit)))};
  }
  // A runner that is asked to stop may exit with 0 and only early scores.
  if (ending.stop != StopCause::kNone || exit.status == kExitInterrupted) {
    return judge_stop(ending, launch);
  }
  return exit.succeeded() ? Outcome{"succeeded"}
                          : judge_failure(ending, launch);
}

}  // namespace

Outcome judge(const Ending& ending, const Launch& launch) {
  auto outcome = judge_state(ending, launch);
  outcome.log_tail = ending.log_tail;
  if (ending.guard.peak_memory > 0)
    outcome.peak_memory = ending.guard.peak_memory;
  for (const auto& warning : ending.events_warnings) outcome.warn(warning);
  if (ending.guard.log_rotated) {
    outcome.warn(
        fmt::format("its log passed {} MiB, so only the last two parts of that "
                    "size are kept",
                    kLogPartBytes >> 20));
  }
  if (ending.guard.log_errno != 0) {
    outcome.warn(fmt::format("part of its log could not be written: {}",
                             std::strerror(ending.guard.log_errno)));
  }
  return outcome;
}

}  // namespace ablate

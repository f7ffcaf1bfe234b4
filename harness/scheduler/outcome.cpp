#include "harness/scheduler/outcome.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstring>

#include <boost/algorithm/string/case_conv.hpp>
#include "harness/system/console.h"
#include "harness/system/process.h"

namespace ablate {
namespace {

/// The line near the end of a log in which an allocator gave up.
std::optional<std::string> allocation_failure(std::string_view log) {
  constexpr int kLinesRead = 6;
  for (int read = 0; read < kLinesRead && !log.empty(); ++read) {
    auto line = last_line(log);
    const auto lower = boost::to_lower_copy(line);
    for (const char* sign :
         {"out of memory", "memoryerror", "bad_alloc", "can't allocate memory",
          "cannot allocate memory"}) {
      if (lower.find(sign) != std::string::npos) return line;
    }
    log = log.substr(0, log.find_last_not_of(" \t\r\n") + 1);
    log = log.substr(0, log.find_last_of("\r\n") + 1);
  }
  return std::nullopt;
}

Outcome judge_stop(const Ending& ending, const Launch& launch) {
  if (ending.stop == StopCause::kTimeout) {
    return {"timed_out",
            fmt::format("it ran past its timeout of {}",
                        format_duration(std::max(1.0, launch.timeout)))};
  }
  if (ending.stop == StopCause::kCancelled)
    return {"cancelled", "no run needs it any more", true};
  return {"interrupted",
          ending.saved_something
              ? "it was asked to stop, and has a checkpoint"
              : "it was asked to stop before it had saved anything new",
          ending.saved_something};
}

Outcome judge_exit(const Ending& ending) {
  const auto exit = Exit::from_wait_status(ending.guard.wait_status);
  if (exit.succeeded()) {
    if (ending.lost_result)
      return {"failed", "a result is missing, since " + *ending.lost_result};
    return {"succeeded"};
  }
  // A shell passes on its child's death as 128 plus the signal.
  const auto died_of = [&](int signal) {
    return exit.signal == signal || exit.status == 128 + signal;
  };
  if (died_of(SIGKILL) && ending.kernel_killed_for_memory) {
    return {"out_of_memory", "the kernel killed it for lack of memory"};
  }
  if (died_of(SIGKILL) || died_of(SIGTERM) || died_of(SIGHUP)) {
    return {"lost", "something killed it: " + exit.describe()};
  }
  if (const auto line = allocation_failure(ending.log_tail))
    return {"out_of_memory", line};
  const auto said = last_line(ending.log_tail);
  return {"failed",
          said.empty() ? exit.describe() : exit.describe() + ": " + said};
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
  return judge_exit(ending);
}

}  // namespace

Outcome judge(const Ending& ending, const Launch& launch) {
  auto outcome = judge_state(ending, launch);
  outcome.log_tail = ending.log_tail;
  if (ending.guard.peak_memory > 0)
    outcome.peak_memory = ending.guard.peak_memory;
  outcome.warning = ending.skipped_events;
  const auto warn = [&](const std::string& text) {
    outcome.warning = outcome.warning ? *outcome.warning + "; " + text : text;
  };
  if (ending.guard.log_rotated) {
    warn(
        fmt::format("its log passed {} MiB, so only the last two parts of that "
                    "size are kept",
                    kLogPartBytes >> 20));
  }
  if (ending.guard.log_errno != 0) {
    warn(fmt::format("part of its log could not be written: {}",
                     std::strerror(ending.guard.log_errno)));
  }
  return outcome;
}

}  // namespace ablate

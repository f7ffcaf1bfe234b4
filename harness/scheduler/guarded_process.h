#pragma once

#include <chrono>
#include <optional>

#include "harness/guard/report.h"
#include "harness/queue/queue.h"
#include "harness/scheduler/collection.h"
#include "harness/system/process.h"

namespace ablate {

/// An assignment's runner, with everything that it starts, under ablate-guard.
/// None of it outlives this object or this process.
class GuardedProcess {
 public:
  /// Writes the job file and starts the runner.
  GuardedProcess(const Assignment& assignment, const Collection& collection);
  GuardedProcess(const GuardedProcess&) = delete;
  GuardedProcess& operator=(const GuardedProcess&) = delete;
  ~GuardedProcess();

  /// The guard's, from which all of the job's processes descend.
  int pid() const { return guard_.pid(); }

  void ask_to_stop() const;
  void kill() const;

  /// Nothing if the job is still running when the time is up.
  std::optional<GuardReport> wait_for(std::chrono::milliseconds time);

  /// Whether it is a built-in runner whose job succeeded, and that has this
  /// one's model loaded on the same cores and GPUs.
  bool can_take(const Assignment& assignment) const;

  /// Writes the job file, and has that runner start on it.
  void take(const Assignment& assignment);

 private:
  Json loaded_;
  bool awaits_job_ = false;
  /// This end and the guard's. The guard ends it all when this one closes.
  std::pair<Descriptor, Descriptor> lifeline_;
  Process guard_;
};

}  // namespace ablate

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
  void kill();

  /// Nothing if it is still running when the time is up.
  std::optional<GuardReport> wait_for(std::chrono::milliseconds time);

 private:
  std::pair<Descriptor, Descriptor> lifeline_ = Descriptor::pipe();
  Descriptor report_ = Descriptor::in_memory();
  Process guard_;
};

}  // namespace ablate

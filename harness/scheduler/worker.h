#pragma once

#include <chrono>
#include <future>
#include <list>
#include <semaphore>
#include <set>
#include <string>

#include "harness/database/session.h"
#include "harness/scheduler/attempt.h"
#include "harness/scheduler/outage.h"
#include "harness/system/file_lock.h"

namespace ablate {

/// Claims jobs and runs them in processes of their own. A built-in runner goes
/// on to the next job if that has the same model.
class Worker {
 public:
  /// When run() returns of its own accord.
  enum class Until {
    kStopped,
    kIdle,             // Nothing in scope is running, or could start here.
    kEveryWorkerIdle,  // Nor on any other worker.
    kOneAttempt,
  };

  Worker(Session& session, WorkerOptions options);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// On a stop signal, lets its runners checkpoint, requeues them and returns.
  /// Throws if the workspace's disk is full.
  void run(Until until);

 private:
  using Clock = std::chrono::steady_clock;

  struct Slot {
    Attempt attempt;
    std::atomic<bool> ended = false;
    std::future<void> thread;

    Slot(Queue& queue, Assignment assignment,
         std::unique_ptr<GuardedProcess> runner)
        : attempt(queue, std::move(assignment), std::move(runner)) {}
  };

  bool winding_down(Until until) const;
  void heartbeat();
  void fill_slots(Until until);
  void start(Assignment assignment);
  std::unique_ptr<GuardedProcess> idle_runner_for(const Assignment& assignment);
  void build_runner_for(const Assignment& assignment);
  void adopt_built_runner();
  void report_misfits();

  Session& session_;
  Queue queue_;
  WorkerOptions options_;
  /// While it does, `capacity_` only assumes that it can use the GPUs.
  bool awaits_runner_;
  Capacity capacity_;
  std::string id_;
  FileLock alive_;
  OutageWatch outages_;
  Clock::time_point next_heartbeat_;
  Clock::time_point next_misfit_check_;
  bool started_any_ = false;
  bool disk_full_ = false;
  std::counting_semaphore<> slot_ended_{0};
  std::list<Slot> slots_;
  /// Those whose jobs have just ended. They get another at once, or go.
  std::list<std::unique_ptr<GuardedProcess>> idle_runners_;
  std::future<std::filesystem::path> building_;
};

}  // namespace ablate

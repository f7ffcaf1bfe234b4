#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/ingest/event_feed.h"
#include "harness/ingest/usage_feed.h"
#include "harness/queue/queue.h"
#include "harness/scheduler/guarded_process.h"
#include "harness/scheduler/outcome.h"
#include "harness/scheduler/pruning_watch.h"

namespace ablate {

/// Whether the disk under a folder has too little room left to start a job.
bool is_disk_full(const std::filesystem::path& folder);

/// One attempt, from its claim to its recorded outcome. run() has a thread to
/// itself, and the worker steers it from another.
class Attempt {
 public:
  /// `runner` is null, or one that can take the assignment.
  Attempt(Queue& queue, Assignment assignment,
          std::unique_ptr<GuardedProcess> runner);

  AttemptId id() const { return assignment_.attempt.id; }

  void run();

  /// After run(): the runner, if it may take another job.
  std::unique_ptr<GuardedProcess> release_runner() {
    return std::move(runner_);
  }

  void cancel() { cancelled_ = true; }

  /// The job has gone to someone else.
  void abandon() { abandoned_ = true; }

 private:
  void check_can_start() const;
  void take_over();
  Ending supervise(Collection& collection);
  /// Sends the runner's events until it ends. `stop` gets the cause, if it had
  /// to be stopped.
  GuardReport wait_for(GuardedProcess& process, EventFeed& feed,
                       PruningWatch& watch, StopCause& stop);
  StopCause cause_to_stop(const EventFeed& feed, const PruningWatch& watch,
                          std::chrono::steady_clock::duration running) const;

  /// Sends the rest of an ended runner's events.
  void drain(EventFeed& feed, Writer writer);

  /// Returns the state that the database gave the attempt.
  std::optional<std::string> record(const Outcome& outcome);

  /// Repeats `action` through an outage. Returns false if it had to give up.
  bool persist(const std::function<void()>& action);

  Queue& queue_;
  Assignment assignment_;
  UsageFeed usage_;
  std::unique_ptr<GuardedProcess> runner_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace ablate

#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/scheduler/event_tail.h"
#include "harness/scheduler/outcome.h"
#include "harness/store/queue.h"

namespace ablate {

/// Whether the disk under a folder has too little room left to start a job.
bool is_disk_full(const std::filesystem::path& folder);

/// One attempt, from its claim to its recorded outcome. run() has a thread to
/// itself, and the worker steers it from another.
class Attempt {
 public:
  Attempt(Queue& queue, Assignment assignment);

  AttemptId id() const { return assignment_.attempt.id; }

  void run();

  void cancel() { cancelled_ = true; }

  /// The job has gone to someone else.
  void abandon() { abandoned_ = true; }

 private:
  struct Batch {
    std::vector<Event> events;
    size_t end = 0;  // An offset in their file.
  };

  /// One file's events on their way to the database.
  struct Feed {
    int attempt = 0;
    EventTail tail;
    size_t stored = 0;  // How far the database has the file.
    std::deque<Batch> unsent;
  };

  void check_can_start() const;
  void take_over();
  Ending supervise();
  StopCause cause_to_stop(std::chrono::steady_clock::duration running) const;

  /// Sends one batch. Returns false if there was none.
  bool send(Feed& feed, bool writer_ended);

  /// Repeats `action` through an outage. Returns false if it had to give up.
  bool persist(const std::function<void()>& action);

  Queue& queue_;
  Assignment assignment_;
  Feed own_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> abandoned_ = false;
};

}  // namespace ablate

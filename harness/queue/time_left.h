#pragma once

#include <map>

#include "harness/queue/running_jobs.h"

namespace ablate {

/// What is known of the jobs of one kind that are not running.
struct KindTimes {
  double done_seconds = 0;
  double done_work = 0;
  /// The step on which the latest ones ended, if they agree.
  std::optional<double> usual_steps;
  std::int64_t queued = 0;
  double queued_work = 0;
  double largest_queued = 0;
};

struct TimeLeft {
  /// Nothing if no job is running, or if any job's time is not known.
  std::optional<double> seconds;
  std::vector<std::optional<double>> of_running;
  bool overdue = false;  // A job has outlasted what was expected of it.
};

/// A running job is timed by its own steps where their total is known, and
/// otherwise, like a queued one, by the others of its kind.
TimeLeft estimate_time_left(const std::vector<RunningJob>& running,
                            std::map<std::string, KindTimes> kinds);

}  // namespace ablate

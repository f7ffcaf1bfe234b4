#pragma once

// How far each running job has come.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/database/database.h"

namespace ablate {

struct LatestValue {
  std::string metric;
  double value = 0;
};

struct RunningJob {
  std::int64_t id = 0;
  std::int64_t run = 0;  // The first that wants it.
  std::string kind;
  std::string label;
  std::string host;
  double work = 1;
  double seconds = 0;
  /// Set if its worker has outstayed its lease: for how long it has not spoken.
  std::optional<double> silent_seconds;

  std::optional<std::int64_t> step;
  std::string stepping_curve;         // The one that has come furthest.
  std::optional<double> total_steps;  // If it reported that fact.
  /// Of this attempt, without the time before its first points.
  std::optional<double> seconds_per_step;
  double seconds_since_step = 0;
  /// Losses come first, then scores, and last the likes of a learning rate.
  std::vector<LatestValue> values;
};

/// Those of one study or run, or else all that are wanted; the oldest first.
std::vector<RunningJob> running_jobs(Database& database,
                                     std::optional<std::int64_t> study,
                                     std::optional<std::int64_t> run = {});

}  // namespace ablate

#pragma once

// What `status` and the progress display read.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/queue/time_left.h"

namespace ablate {

/// A condition that `column` is the id of a job that the study wants, or that
/// any does. Written out for each case, so that the server can plan it as a
/// join.
std::string jobs_of(std::optional<std::int64_t> study, std::string_view column);

struct Progress {
  std::int64_t jobs = 0;
  std::int64_t ended =
      0;  // Includes those that a dead job keeps from starting.
  std::vector<RunningJob> running;
  TimeLeft left;
};

/// Over one study's jobs, or else over all that are wanted.
Progress progress_of(Database& database, std::optional<std::int64_t> study);

struct EndedAttempt {
  std::string label;
  std::string state;
  std::string finished_at;
  double seconds = 0;
  std::optional<std::string> error;
  std::optional<std::string> warning;
};

std::string database_time(Database& database);

/// In the order in which they ended.
std::vector<EndedAttempt> attempts_ended_after(
    Database& database, const std::string& time,
    std::optional<std::int64_t> study);

/// How many runs are in each state. Without a study, of all that are not
/// imported.
std::map<std::string, std::int64_t> run_states(
    Database& database, std::optional<std::int64_t> study);

/// Runs that share a state and a cause.
struct Problem {
  std::string state;
  std::string cause;
  std::int64_t count = 0;
  std::int64_t first_run = 0;
};

/// Why runs have no score, largest group first.
std::vector<Problem> problems_of(Database& database, std::int64_t study);

/// Who is there to run a study's queued jobs.
struct Takers {
  std::int64_t workers = 0;
  std::int64_t in_slurm = 0;
};

Takers count_takers(Database& database, std::int64_t study);

/// Why no live worker can take jobs that are ready, a sentence for each reason.
std::vector<std::string> placement_problems(Database& database,
                                            std::optional<std::int64_t> study);

}  // namespace ablate

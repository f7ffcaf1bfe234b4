#pragma once

#include <map>

#include "harness/database/not_found.h"
#include "reports/stats/results.h"

namespace ablate {

/// What a study's file said.
struct Outline {
  std::int64_t id = 0;
  std::string file;
  std::string source;
  size_t cells = 0;
  std::string digest;        // Changes when the study is submitted again.
  reports::Results results;  // Without its runs.
};

Outline load_outline(Database& database, const std::string& study);

/// Turns objects such as {"rank": 8} into places in the axes' lists of levels.
class LevelIndex {
 public:
  explicit LevelIndex(const std::vector<reports::Axis>& axes);

  reports::Levels operator()(const Json& levels) const;

 private:
  std::vector<std::pair<std::string, std::map<Json, int>>> places_;
};

/// Text that changes whenever one of the study's runs or jobs does.
std::string results_version(Database& database, std::int64_t study);

/// `study`, `metric`, `file`, `queued_at` and the number of runs in each of its
/// `states`, for every study, the latest first.
Json list_studies(Database& database);

/// The study's `states`, its `running` jobs, its `seconds_left` and whether a
/// job is `overdue`, the queued jobs that were `lost`, the `workers`
/// that may take its jobs, and the `problems` that keep them from it. Under a
/// `budget` of time, how much of it is spent.
Json load_progress(Database& database, std::int64_t study);

/// One run's part of that `running`, without the time left.
Json load_running_jobs(Database& database, std::int64_t run);

}  // namespace ablate

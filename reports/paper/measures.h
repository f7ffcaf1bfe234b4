#pragma once

#include "reports/paper/request.h"
#include "reports/sections/ratings.h"

namespace ablate::reports {

/// One metric on one task, or one criterion of the ratings.
struct Measure {
  std::string metric;
  std::string task;  // Empty for a criterion.
  std::optional<Goal> goal;
  double factor = 1;  // 100 for a share that is written in points.
  /// Its runs have this measure as their score. The primary metric has chosen
  /// their steps and their `tune` values, as it has in the report.
  Analysis analysis;
  std::map<Levels, RatingMean> ratings;  // Of a criterion, by cell.

  bool is_rating() const { return task.empty(); }
  const Results& results() const { return *analysis.results; }
};

/// What a request's `metrics` and `tasks` come to.
struct Measures {
  std::vector<std::string> metrics;
  std::vector<std::string> tasks;  // With "" last, if any metric is a rating.
  std::vector<Measure> all;        // Those that some run has.
};

/// Every metric that is not of one type or class, the primary one first, and
/// then the criteria that have ratings.
std::vector<std::string> overall_metrics(const PaperSource& source);

/// Without `metrics` it is the primary one, and without `tasks` their mean.
/// Throws InputError for a name that the study does not have.
Measures load_measures(const PaperSource& source, const PaperRequest& request);

}  // namespace ablate::reports

#pragma once

#include <span>

#include "reports/stats/curves.h"

namespace ablate::reports {

/// The points that one job logged in a stretch of steps.
struct Bucket {
  std::int64_t step = 0;  // Its first.
  double mean = 0;        // If it is not finite, nor is any of the points.
  double seconds = 0;     // How long the job had run by then, or NaN.
  std::int64_t count = 1;
  double lowest = mean;
  std::int64_t lowest_step = step;
  double highest = mean;
  std::int64_t highest_step = step;
};

/// A run's part in a curve.
struct CurveMember {
  std::int64_t run = 0;
  std::int64_t seed = 0;
  double weight = 1;
};

/// The mean of any number of runs, in memory that does not grow with them.
///
/// Every run counts at every step, so that the mean never jumps because it is
/// of other runs: between two of its points a run counts with the line that
/// joins them, and after its last with that value. The curve starts where all
/// have begun.
class CurveBuilder {
 public:
  CurveBuilder(std::int64_t first_step, std::int64_t last_step);

  /// The buckets are in order, and may go beyond the steps that are wanted.
  /// The runs of one seed must follow each other.
  void add(const CurveMember& member, std::span<const Bucket> buckets);

  Curve finish(std::string label) &&;

 private:
  /// Sums and bounds over runs.
  struct Pool {
    double seed_sum = 0;  // Weighted, over the present seed's runs.
    double seconds = 0;   // Weighted.
    double lowest = std::numeric_limits<double>::infinity();
    double highest = -lowest;

    void add(double weight, double value, double seconds_run);
  };

  struct Stretch {
    CurvePoint point;  // Its `mean` is a weighted sum until finish().
    Pool passing;      // The runs that have not ended before it.
    Pool ended;        // Those whose last point is in the stretch before.
    size_t ended_runs = 0;
    std::optional<std::int64_t> non_finite_step;
  };

  /// One run's buckets in one stretch. Its place is -1 before the first
  /// stretch, and their number after the last.
  struct Visit {
    std::ptrdiff_t place = 0;
    std::int64_t step = 0;
    double mean = 0;
    double seconds = 0;
    std::int64_t count = 0;
  };

  std::ptrdiff_t place_of(std::int64_t step) const;
  void find_visits(std::int64_t run, std::span<const Bucket> buckets);
  void close_seed();

  std::int64_t first_step_;
  std::int64_t last_step_;
  std::vector<Stretch> stretches_;
  std::vector<Visit> visits_;  // Of the run that is being added.
  std::ptrdiff_t all_begun_ = 0;
  size_t runs_ = 0;
  double weight_ = 0;
  std::int64_t seed_ = 0;
  double seed_weight_ = 0;
};

}  // namespace ablate::reports

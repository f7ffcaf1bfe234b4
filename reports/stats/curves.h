#pragma once

#include <map>
#include <span>

#include "reports/stats/results.h"

namespace ablate::reports {

/// The points that one job logged in a stretch of steps. The extremes keep a
/// spike that the mean would hide.
struct Bucket {
  std::int64_t index = 0;  // The same stretch has the same index in every job.
  std::int64_t step = 0;   // Its first.
  bool finite = true;      // If not, it stands for NaN and infinite points.
  double mean = 0;
  double lowest = 0;
  double highest = 0;
};

struct CurvePoint {
  std::int64_t step = 0;
  double mean = 0;
  double seed_low = 0;  // The range of the seeds' own means.
  double seed_high = 0;
  double lowest = 0;  // The range of all points.
  double highest = 0;
};

struct Curve {
  std::string label;
  std::vector<CurvePoint> points;
  std::vector<std::int64_t> non_finite_steps;
  size_t failed_runs = 0;  // Their absence can flatter the curve.
};

/// The curves of one metric, to be drawn together.
struct CurveChart {
  std::string metric;
  std::string axis;  // What the curves are the levels of; may be empty.
  std::vector<Curve> curves;
};

/// Pools any number of jobs, in memory that does not grow with them.
class CurveBuilder {
 public:
  void add(std::int64_t seed, std::span<const Bucket> buckets);
  Curve finish(std::string label) const;

 private:
  struct Stretch {
    CurvePoint point;
    std::map<std::int64_t, std::pair<double, double>> sum_and_count_by_seed;
  };

  std::map<std::int64_t, Stretch> stretches_;
  std::map<std::int64_t, std::int64_t> non_finite_;
};

/// One metric's curves by level, for each of some axes. Levels beyond the
/// number of colours are pooled, so every run is still drawn.
class LevelCurves {
 public:
  static constexpr size_t kMostCurves = 8;

  /// For the runs that pass the filter. With no axes, there is one chart of
  /// all.
  LevelCurves(const Results& results, Levels filter, std::vector<size_t> axes);

  void add(const Run& run, std::span<const Bucket> buckets);
  std::vector<CurveChart> finish(const std::string& metric) const;

 private:
  const Results& results_;
  Levels filter_;
  std::vector<size_t> axes_;
  std::vector<std::map<int, CurveBuilder>> builders_;
};

/// The level's own place, or the last one if it is pooled with others.
int pooled_level(int level);

/// The name of a place that pooled_level gave.
std::string pooled_level_name(const Axis& axis, int level);

}  // namespace ablate::reports

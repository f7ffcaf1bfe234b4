#pragma once

#include <limits>

#include "reports/stats/results.h"

namespace ablate::reports {

/// A stretch of steps of one or more runs. The extremes keep a spike that the
/// mean would hide.
struct CurvePoint {
  std::int64_t step = 0;  // Its first.
  double mean = 0;
  double seed_low = 0;  // The range of the seeds' own means.
  double seed_high = 0;
  double lowest = 0;  // The range of all points.
  double highest = 0;

  /// The run and step that logged an extreme. The run is 0 if none did, because
  /// the value lies between two points of a run, or after its last.
  std::int64_t lowest_run = 0;
  std::int64_t lowest_step = 0;
  std::int64_t highest_run = 0;
  std::int64_t highest_step = 0;

  std::int64_t merged = 1;  // How many logged steps it stands for.
  size_t runs = 1;          // Those that have not ended before it.
  /// How long the runs had trained by then, on average.
  double seconds = std::numeric_limits<double>::quiet_NaN();

  /// Takes the extremes of `other` where they are further out.
  void widen(const CurvePoint& other);
};

struct Curve {
  std::string label;
  std::vector<CurvePoint> points;
  std::vector<std::int64_t> non_finite_steps;
  size_t failed_runs = 0;  // Their absence can flatter the curve.
  size_t runs = 1;         // Those that it is the mean of.

  bool empty() const { return points.empty() && non_finite_steps.empty(); }
};

/// The curves of one metric, to be drawn together.
struct CurveChart {
  std::string metric;
  std::string axis;  // If there is one, curves[i] is of its level i.
  std::vector<Curve> curves;

  std::string task;      // If the metric has several; `metric` ends with it.
  Levels within_levels;  // Of the `by` axes.
  std::string within;    // The same in words.
  std::string note;      // What is left out.
  std::string title;     // `metric` with the study's labels, if it has any.
  std::string source;    // Where a page can fetch more detail.
};

/// Which part of a curve to give, and how finely.
struct CurveView {
  std::int64_t from = std::numeric_limits<std::int64_t>::min();
  std::int64_t to = std::numeric_limits<std::int64_t>::max();
  size_t points = 300;     // At most.
  bool log_steps = false;  // Spreads them evenly over a logarithmic axis.

  /// Fewer stretches than this look coarse.
  size_t fewest_points() const { return points / 4; }
};

/// Merges neighbouring stretches until no more than `most` remain.
Curve coarsened(Curve curve, size_t most, bool log_steps = false);

/// Only its points from view.from to view.to.
Curve cropped(const Curve& curve, const CurveView& view);

/// Coarsens every curve alike, so that a page's size does not grow with their
/// number. None is given fewer than a hundred points or so.
void share_points(std::vector<CurveChart>& charts, size_t total);

/// What a chart's vertical axis shows.
struct ValueRange {
  double low = 0;
  double high = 0;
  bool logarithmic = false;
  /// Values further from zero than this would flatten the rest, and lie
  /// outside.
  double limit = std::numeric_limits<double>::infinity();
};

/// Positive values that are further apart than this get a logarithmic axis.
constexpr double kRatioForLogarithms = 100;

/// Linear, and with every value.
ValueRange whole_range(const CurveChart& chart);

/// The range to draw, which leaves out an overflow.
ValueRange value_range(const CurveChart& chart);

/// A scatter plot has this many series; later levels share the last.
constexpr size_t kMostScatterSeries = 8;

/// The level's own place, or the last one if it is pooled with others.
int pooled_level(int level);

/// The name of a place that pooled_level gave.
std::string pooled_level_name(const Axis& axis, int level);

}  // namespace ablate::reports

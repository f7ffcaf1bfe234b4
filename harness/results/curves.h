#pragma once

#include <map>
#include <mutex>

#include "harness/results/points.h"
#include "reports/stats/curve_runs.h"

namespace ablate {

/// The mean curves of a study's levels, as of one analysis. It keeps what it
/// has pooled, so that another look or a zoom seldom reads points. Threads may
/// share it.
class StudyCurves {
 public:
  /// `analysis` must outlive every call.
  StudyCurves(Database& database, const reports::Analysis& analysis,
              const ShownName& shown = std::identity());

  /// What the runs that succeeded have logged.
  const std::vector<LoggedMetric>& metrics() const { return metrics_; }

  /// A chart for each level of the `by` axes and each metric, of the runs that
  /// pass the filter. Without an axis, a chart has one curve.
  std::vector<reports::CurveChart> charts(
      const std::vector<LoggedMetric>& metrics, std::optional<size_t> axis,
      const reports::Levels& filter, const reports::CurveView& view);

  /// The main metrics by every axis, for a report.
  std::vector<reports::CurveChart> all_charts() const;

 private:
  /// Each job's last point, if it is known exactly.
  using LastPoints = std::map<std::int64_t, reports::Bucket>;

  struct Pooled {
    reports::CurveChart chart;  // At the finest that CurveBuilder gives.
    reports::CurveRuns runs;
    LastPoints last_points;
  };

  std::vector<reports::Curve> pool(
      const LoggedMetric& metric,
      const std::vector<const reports::LevelRuns*>& levels,
      const reports::CurveView& view, LastPoints& last_points) const;

  /// A chart for each of the axes, from one reading of the points.
  std::vector<Pooled> pool_charts(
      const LoggedMetric& metric,
      const std::vector<std::optional<size_t>>& axes,
      const reports::Levels& filter) const;

  Pooled& kept(const LoggedMetric& metric, std::optional<size_t> axis,
               const reports::Levels& filter);

  reports::CurveChart viewed(const LoggedMetric& metric, Pooled& pooled,
                             const reports::CurveView& view) const;

  Database& database_;
  const reports::Analysis& analysis_;
  std::vector<LoggedMetric> metrics_;

  std::mutex mutex_;
  std::map<std::tuple<std::string, std::optional<size_t>, reports::Levels>,
           Pooled>
      kept_;
  size_t kept_points_ = 0;
};

}  // namespace ablate

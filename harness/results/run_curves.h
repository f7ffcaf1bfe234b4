#pragma once

#include "harness/results/points.h"
#include "reports/stats/curve_runs.h"

namespace ablate {

/// The curves of single runs. With one run, a chart has a curve for each job
/// and task. With several, each task has a chart, and each run a curve.
class RunCurves {
 public:
  /// `redact` changes a run's `levels` to what the reader may see of its
  /// `study`.
  RunCurves(Database& database, const std::vector<std::int64_t>& runs,
            const ShownName& shown, const std::function<void(Json&)>& redact);

  const std::vector<LoggedMetric>& metrics() const { return metrics_; }

  /// The first of the metrics, as many as fit in kMostCurves.
  std::vector<reports::CurveChart> charts(
      const std::vector<LoggedMetric>& metrics,
      const reports::CurveView& view) const;

 private:
  struct Line {
    std::string label;
    std::int64_t run = 0;
    std::vector<std::int64_t> jobs;
  };

  reports::Curve curve(const Line& line, const LoggedMetric& metric,
                       const reports::CurveView& view) const;

  Database& database_;
  bool one_run_;
  std::vector<Line> lines_;
  std::vector<LoggedMetric> metrics_;
};

}  // namespace ablate

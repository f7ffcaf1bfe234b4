#pragma once

// Which runs a study's curves are made of: those that its verdicts rest on.

#include "reports/stats/analysis.h"

namespace ablate::reports {

/// With more levels than this, the later ones have no curve.
constexpr size_t kMostCurves = 48;

struct WeightedRun {
  const Run* run = nullptr;
  double weight = 1;  // Those of a cell add up to one.
};

struct LevelRuns {
  std::vector<WeightedRun> runs;
  size_t failed = 0;
};

struct CurveRuns {
  std::vector<LevelRuns> levels;  // Without an axis, there is one.
  std::string note;               // What is left out, if anything is.
};

/// Of the runs that pass the filter, those that succeeded with the `tune`
/// values that won, in settings where every level has such a run. If `axis` is
/// tuned or the filter has a level of a tuned axis, all candidates count.
CurveRuns runs_for_curves(const Analysis& analysis, std::optional<size_t> axis,
                          const Levels& filter);

/// The filter once for each level of the `by` axes that it allows, since their
/// runs are never averaged. `axis` stays as it is.
std::vector<Levels> curve_groups(const Analysis& analysis,
                                 std::optional<size_t> axis,
                                 const Levels& filter);

}  // namespace ablate::reports

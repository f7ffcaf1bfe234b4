#pragma once

// Imported runs as a study: its axes and design, and each run's cell and seed.

#include "harness/imports/reconcile.h"

namespace ablate::imports {

struct PlacedRun {
  bool shown = false;  // If not, it is stored but hidden.
  std::int64_t seed = 0;
  Json levels = Json::object();
  Json settings;  // Without the seed.
};

struct Layout {
  std::vector<PlacedRun> runs;  // One for each that was given.
  Json axes;                    // As the table `study` has them.
  /// The seeds that every cell has once. If empty, runs are not matched.
  std::vector<std::int64_t> seeds;
  /// The places of the levels of all cells, run or not, if a regression is to
  /// stand in for those that were not. Otherwise empty.
  std::vector<std::vector<int>> cells;
  Json findings;  // For the report: see other_variation(), and `unseeded`.
  std::vector<std::string> remarks;
};

/// Throws InputError.
Layout lay_out(const std::vector<StudyRun>& runs, const ImportOptions& options);

}  // namespace ablate::imports

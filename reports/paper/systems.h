#pragma once

// The numbers of one column of a table: systems, set against their baseline.

#include "reports/paper/measures.h"
#include "reports/paper/names.h"

namespace ablate::reports {

/// What a table says of one system on one measure, in the metric's own unit.
struct Standing {
  Number mean;
  Number sd;
  size_t runs = 0;
  bool is_baseline = false;
  /// Against the baseline. It has a delta only if both have a mean.
  Contrast contrast;
  /// Its mean can be ranked with the others of its column.
  bool ranks = true;
  std::vector<std::string> notes;  // Whole sentences.
};

/// The cells that have the same levels of the axes that a table names. There
/// are several if other axes are averaged over.
struct System {
  Levels levels;
  /// Where the table has it. A system that lacks a `when` axis stands at every
  /// level of it.
  Levels place;
  std::vector<const Cell*> cells;
  bool is_baseline = false;
  bool shown = true;  // Hiding a system does not lessen the correction.
  Standing standing;
};

/// Gives each system its standing. `every_pair` corrects for the comparison of
/// every two, as the report does on a short axis.
void compare_systems(const Measure& measure, const Estimator& estimator,
                     const Names& names, bool every_pair,
                     std::vector<System>& systems);

/// Gives the shown systems their means, SDs and counts, each from the same
/// runs. Returns a sentence that names the results left out, if any are.
std::string add_means(const Results& results, const Estimator& estimator,
                      const Names& names, std::vector<System>& systems);

/// The same for a criterion, whose differences are not tested.
void compare_ratings(const Measure& measure, std::vector<System>& systems);

/// The first few, and how many more there are.
std::string some_of(const std::vector<std::string>& names);

/// Such as "2 of 3 runs have a result: 1 diverged."; empty if all have.
std::string lost_runs(std::span<const Cell* const> cells);

}  // namespace ablate::reports

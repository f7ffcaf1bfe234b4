#pragma once

#include <span>

#include "reports/stats/labels.h"

namespace ablate::reports {

struct Summary {
  Number mean;
  Number sd;  // Needs two values.
  size_t n = 0;
};

Summary summarise(std::span<const double> values);

/// From the estimate without each of two or more groups in turn.
double jackknife_variance(std::span<const double> without_each);

/// The state of a cell that a budget passed over. Its `tune` axes are open.
constexpr std::string_view kNotRun = "not_run";

struct Cell {
  Levels levels;
  std::vector<const Run*> runs;  // By seed; none if excluded or not run.
  bool selected = false;
  bool deterministic = false;  // All seeds share its jobs, so it counts once.

  /// "succeeded", "excluded", kNotRun, or the gravest state among its runs.
  std::string state;
  /// Why it lacks some results, such as "2 diverged: overflow"; or empty.
  std::string trouble;

  size_t diverged = 0;
  /// It has levels with which every run failed; see mark_failing_regions.
  bool in_failing_region = false;
  /// Reports show it. They omit the cells without runs of a very large grid.
  bool listed = true;
  /// It ran out of memory or time on every seed, of two or more. That is no
  /// accident, so it has no unresolved runs.
  bool over_limits = false;
  size_t unresolved = 0;  // Runs; see is_unresolved.
  size_t awaited = 0;     // Those of this cell and of its rivals in tuning.
  /// Run::same_tasks of the runs that are summarised: those with the most
  /// tasks.
  std::uint32_t same_tasks = 0;

  Summary score;
  Summary validation;
  Number seconds;  // These three are means over the runs that succeeded.
  Number peak_memory;
  Number trainable_parameters;
  Flagged flagged;  // Summed over those runs.
  bool emulated = false;

  /// Whether nothing is known of it yet, neither a score nor a failure.
  bool is_untried() const;

  Summary task_score(const std::string& task) const;
  /// Null if it has no run with that seed.
  const Run* run_with(std::int64_t seed) const;
};

/// Every cell in grid order, those without runs too. They point into `results`.
std::vector<Cell> cells_of(const Results& results);

/// Why no cell is recommended.
enum class Obstacle {
  kNone,
  kNoValidation,
  kTokenizers,
  kTasks,
  kSeeds,    // No cell beats every other on the seeds that both finished.
  kUnknown,  // A cell that may be the best has no result.
};

/// How far the recommended cell is ahead of another on validation.
struct Lead {
  const Cell* rival = nullptr;
  double size = 0;
  Number reach;  // Of its 95% interval over seeds; absent if none was repeated.
};

/// The cells that share a level of each `by` axis, after tuning.
struct Group {
  Levels within;
  /// One for each setting of the compared axes: the cell whose `tune` values
  /// won or, where none did, one that shows why.
  std::vector<const Cell*> cells;
  /// The same, with those that are not listed.
  std::vector<const Cell*> all_cells;
  const Cell* recommended = nullptr;  // Null if there is an obstacle.
  Obstacle obstacle = Obstacle::kNone;
  std::vector<const Cell*> unknown;  // Without a result, but perhaps the best.
  const Cell* leader = nullptr;      // The best of the others, if any is.
  /// A cell that was not run, if the fitted effects put it first on validation.
  const Cell* promising = nullptr;
  /// The leads of `recommended` that may be noise, the smallest first.
  std::vector<Lead> close_rivals;
};

/// Nothing is recommended in them yet.
std::vector<Group> groups_of(const Results& results,
                             const std::vector<const Cell*>& cells);

/// Leaves open every axis that has another role.
Levels keep_role(const Results& results, Levels levels, Role role);

/// Leaves open the `tune` axes.
Levels untuned(const Results& results, Levels levels);

/// Whether `levels` has every level that `filter` does not leave open.
bool passes(const Levels& levels, const Levels& filter);

/// Leaves open every axis on which `other` differs.
void keep_common(Levels& levels, const Levels& other);

/// The levels that all of these runs have. There must be one run at least.
Levels common_levels(std::span<const Run* const> runs);

/// Such as "model=gemma, precision=fp16".
std::string describe(const Results& results, const Levels& levels);

/// A state as words: "out of memory".
std::string state_words(std::string state);

}  // namespace ablate::reports

#pragma once

// From a grid to verdicts. docs/statistics.md explains each step.

#include "reports/stats/identical.h"
#include "reports/stats/trends.h"

namespace ablate::reports {

/// On a longer axis, each level is compared with the first alone.
constexpr int kMostLevelsComparedPairwise = 4;

/// How the effect of one level changes when another axis leaves its baseline.
struct Interaction {
  size_t group = 0;
  Choice effect;
  Choice condition;
  Estimate estimate;
  Number p_adjusted;
  /// If it holds: the effect at levels of the condition's axis.
  std::vector<std::pair<int, Estimate>> by_level;
  /// And the other way about: the condition's effect at levels of this axis.
  std::vector<std::pair<int, Estimate>> other_by_level;

  bool holds() const { return p_adjusted && *p_adjusted < kSignificance; }
};

/// How often tuning chose the lowest or highest value of a numeric axis.
struct TunedEdge {
  Choice choice;
  bool lowest = false;
  size_t cells = 0;
  size_t tuned_cells = 0;
};

/// It owns its results and points into them, so it moves but is not copied.
struct Analysis {
  std::unique_ptr<const Results> results;
  std::vector<Cell> cells;
  std::vector<Cell> unlisted;  // See Cell::listed.
  std::vector<Group> groups;
  std::vector<std::string> tasks;  // Empty unless there are several.
  std::vector<Contrast> contrasts;
  std::vector<Interaction> interactions;
  std::vector<Trend> trends;  // Those of compared axes come first.
  std::vector<TunedEdge> edges;
  std::vector<IdenticalLevels> identical;
  /// How many groups' regressions have every two axes' interaction.
  size_t groups_with_interactions = 0;
  /// The study's margin seems to be in points, so `results` has none.
  bool margin_dropped = false;
};

/// The cells, groups and tasks alone: nothing is compared.
Analysis arrange(Results input);

/// `same_numbers` may be the analysis of results that differ only in their
/// texts. Its interactions, which take most of the time, are then reused.
Analysis analyse(Results input, const Analysis* same_numbers = nullptr);

}  // namespace ablate::reports

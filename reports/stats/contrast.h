#pragma once

#include "reports/stats/estimator.h"

namespace ablate::reports {

enum class Verdict { kBetter, kWorse, kEquivalent, kInconclusive };

std::string verdict_name(Verdict verdict);

/// Of a level's runs that came to an end, those that gave no result.
struct Failures {
  size_t failed = 0;
  size_t ended = 0;
};

/// The levels of an interacting axis at which a difference is lowest and
/// highest, where that is below and above zero.
struct Reversal {
  size_t axis = 0;
  std::pair<int, Estimate> lowest;
  std::pair<int, Estimate> highest;

  /// Whether neither interval has zero in it.
  bool is_clear() const {
    return lowest.second.high.value_or(0) < 0 && highest.second.low > 0;
  }
};

struct Contrast {
  size_t group = 0;
  size_t axis = 0;
  int level = 0;
  int baseline = 0;

  Estimate estimate;  // Level minus baseline.
  Number p_adjusted;
  size_t tests = 1;  // How many were corrected together.
  Verdict verdict = Verdict::kInconclusive;
  bool provisional = true;  // It has few seeds, or awaits some runs.
  bool identical = false;   // Matched runs have the very same results.
  Omissions omissions;
  Failures level_failures;
  Failures baseline_failures;
  Number undoing_seed_sd;                    // Without a seed variance only.
  std::vector<Estimate> tasks;               // For each of Analysis::tasks.
  std::shared_ptr<const Reversal> reversal;  // The widest, if it has any.

  bool has_few_seeds() const {
    return estimate.noise.seeds < 3 || !estimate.noise.seed_variance;
  }

  /// Every seed gave the same difference, which leaves no noise to test it by.
  bool is_constant() const {
    return estimate.noise.seed_variance == 0 &&
           estimate.noise.standard_error() == 0;
  }

  bool decided() const {
    return verdict == Verdict::kBetter || verdict == Verdict::kWorse;
  }
};

/// Fills in all that follows from the comparison alone.
void record_comparison(Comparison made, Contrast& contrast);

/// Corrects the tests together, and returns how many had a p-value.
template <typename Test>
size_t adjust(std::span<Test> tests) {
  std::vector<Number> p_values;
  p_values.reserve(tests.size());
  for (const Test& test : tests) p_values.push_back(test.estimate.p);
  const std::vector<Number> adjusted = holm(p_values);
  for (size_t i = 0; i < tests.size(); ++i) tests[i].p_adjusted = adjusted[i];
  return tests.size() - std::ranges::count(p_values, Number());
}

/// Needs its adjusted p-value.
Verdict verdict_of(const Contrast& contrast, const Results& results);

/// Corrects the contrasts together, and gives each its verdict.
void give_verdicts(std::span<Contrast> contrasts, const Results& results);

}  // namespace ablate::reports

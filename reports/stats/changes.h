#pragma once

#include "reports/stats/analysis.h"

namespace ablate::reports {

struct ExampleText {
  std::string input;
  std::string output;
  std::string gold;
};

/// One run's answer to an example.
struct Answer {
  const Run* run = nullptr;
  std::int64_t job = 0;
  ExampleText text;  // Filled in by whoever holds the text.
};

struct ChangedExample {
  std::string task;
  std::string example;
  /// The mean fall in its loss (see CountedMetric) from baseline to level.
  double gain = 0;
  // Counts of matched runs.
  size_t improved = 0;
  size_t worsened = 0;
  size_t matches = 0;
  /// The matched runs that show the change most plainly.
  Answer level;
  Answer baseline;
  bool beyond_chance = false;
};

struct Changes {
  size_t contrast = 0;  // A place in Analysis::contrasts.
  size_t compared = 0;
  // Examples on which the level did better and worse, on average.
  size_t total_better = 0;
  size_t total_worse = 0;
  // Those of them that are beyond chance; with one seed, all of them.
  size_t total_fixed = 0;
  size_t total_broken = 0;
  Number by_chance;  // Expected among these. Absent with one seed.
  /// Those beyond chance come first, and then the largest changes.
  std::vector<ChangedExample> fixed;
  std::vector<ChangedExample> broken;
};

/// The examples on which a contrast's level did better and worse: of each kind,
/// `count` after the first `skip`.
Changes changed_examples(const Analysis& analysis, size_t contrast, size_t skip,
                         size_t count);

}  // namespace ablate::reports

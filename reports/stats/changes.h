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
};

struct Changes {
  size_t contrast = 0;  // A place in Analysis::contrasts.
  size_t compared = 0;
  size_t total_fixed = 0;
  size_t total_broken = 0;
  std::vector<ChangedExample> fixed;  // The largest changes come first.
  std::vector<ChangedExample> broken;
};

/// The examples that a contrast's level fixed and broke: of each kind, `count`
/// after the first `skip`.
Changes changed_examples(const Analysis& analysis, size_t contrast, size_t skip,
                         size_t count);

}  // namespace ablate::reports

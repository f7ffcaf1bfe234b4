#pragma once

#include "reports/paper/request.h"

namespace ablate::reports {

/// What rows or columns run over.
struct Dimension {
  enum class Kind { kAxis, kTask, kMetric };
  Kind kind = Kind::kAxis;
  size_t axis = 0;

  bool operator==(const Dimension&) const = default;
};

/// What becomes of each of a study's axes in a table.
struct Arrangement {
  std::vector<Dimension> rows;  // The outermost first.
  std::vector<Dimension> columns;
  LevelChoices where;
  LevelChoices baselines;
  /// The axes whose levels are set against each other: the compared ones of the
  /// rows or, if those have none, of the columns.
  std::vector<size_t> compared;
  bool compares_rows = true;
  std::vector<size_t> averaged;  // The compared axes that nothing names.

  bool places(Dimension dimension) const;
};

/// Throws InputError unless the request describes a table of this study.
Arrangement arrangement_of(const Results& results, const PaperRequest& request);

/// Whether `rows` or `columns` has the word for the metrics.
bool asks_for_metrics(const Results& results, const PaperRequest& request);

}  // namespace ablate::reports

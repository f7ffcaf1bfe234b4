#pragma once

#include "reports/stats/bootstrap.h"
#include "reports/stats/inference.h"
#include "reports/stats/matching.h"

namespace ablate::reports {

struct Estimate {
  Number delta;  // Absent without pairs.
  // The 95% interval and p are absent without any variance.
  Number low;
  Number high;
  Number p;
  Noise noise;
  size_t pairs = 0;
  /// The variance of delta that a run-to-run variance of one would cause.
  double squared_weights = 0;
  /// Whether the two sides of some pair were scored on different examples.
  bool examples_differ = false;
};

/// The mean difference over the pairs, in the overall score or in one task's.
/// It is absent for a task that some matched run lacks.
Estimate estimate(const Matching& matching, const Bootstrap& bootstrap,
                  const std::optional<std::string>& task = std::nullopt);

}  // namespace ablate::reports

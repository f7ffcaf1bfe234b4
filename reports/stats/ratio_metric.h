#pragma once

#include <cmath>
#include <string_view>

#include "schema/counts.h"

namespace ablate::reports {

/// A score of scores_from_counts as a ratio of two weighted sums of counts.
/// Resampling then needs two numbers for each example, and no look-up by name.
struct RatioMetric {
  Counts numerator;
  Counts denominator;
  bool exponential = false;

  double score(double above, double below) const {
    const double ratio = below == 0 ? 0 : above / below;
    return exponential ? std::exp(ratio) : ratio;
  }

  /// What one example costs: its mistakes, or its negative log-likelihood.
  double loss(double above, double below) const {
    return exponential ? above : below - above;
  }
};

/// Null if the metric does not come from counts.
const RatioMetric* ratio_metric(std::string_view name);

}  // namespace ablate::reports

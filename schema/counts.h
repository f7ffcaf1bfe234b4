#pragma once

#include <cmath>
#include <map>
#include <string>
#include <string_view>

namespace ablate {

/// An example's counts, or their sums over a split, by name.
using Counts = std::map<std::string, double>;
using Scores = std::map<std::string, double>;

/// A score as a ratio of two weighted sums of counts.
/// Resampling then needs two numbers for each example, and no look-up by name.
struct RatioMetric {
  Counts numerator;
  Counts denominator;
  bool exponential = false;

  double score(double above, double below) const {
    if (exponential) return std::exp(above / below);
    // Zero for an empty denominator, as the standard scorers have it.
    return below == 0 ? 0 : above / below;
  }

  /// What one example costs: its mistakes, or its negative log-likelihood.
  double loss(double above, double below) const {
    return exponential ? above : below - above;
  }
};

/// Null if the metric does not come from counts.
const RatioMetric* ratio_metric(std::string_view name);

/// Every corpus-level score that summed counts allow: `tp`, `fp` and `fn` give
/// f1, precision and recall; `correct` and `total` give accuracy; `nll` and
/// `tokens` give perplexity. A missing `tp`, `fp` or `fn` counts as zero.
Scores scores_from_counts(const Counts& totals);

/// Whether a metric's name alone shows that lower is better.
bool lower_is_better(const std::string& metric);

}  // namespace ablate

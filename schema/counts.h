#pragma once

#include <map>
#include <string>

namespace ablate {

/// An example's counts, or their sums over a split, by name.
using Counts = std::map<std::string, double>;
using Scores = std::map<std::string, double>;

/// Every corpus-level score that summed counts allow: `tp`, `fp` and `fn` give
/// f1, precision and recall; `correct` and `total` give accuracy; `nll` and
/// `tokens` give perplexity. A missing `tp`, `fp` or `fn` counts as zero.
Scores scores_from_counts(const Counts& totals);

/// Whether a metric's name alone shows that lower is better.
bool lower_is_better(const std::string& metric);

}  // namespace ablate

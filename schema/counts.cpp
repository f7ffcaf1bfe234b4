#include "schema/counts.h"

#include <algorithm>

namespace ablate {
namespace {

struct CountedMetric {
  std::string name;
  RatioMetric ratio;
  bool absent_is_zero = false;  // Otherwise it needs all of its counts.
};

const CountedMetric kCountedMetrics[] = {
    {"f1", {{{"tp", 2}}, {{"tp", 2}, {"fp", 1}, {"fn", 1}}}, true},
    {"precision", {{{"tp", 1}}, {{"tp", 1}, {"fp", 1}}}, true},
    {"recall", {{{"tp", 1}}, {{"tp", 1}, {"fn", 1}}}, true},
    {"accuracy", {{{"correct", 1}}, {{"total", 1}}}},
    {"perplexity", {{{"nll", 1}}, {{"tokens", 1}}, true}},
};

double weighted_sum(const Counts& weights, const Counts& totals) {
  double sum = 0;
  for (const auto& [name, weight] : weights) {
    if (totals.contains(name)) sum += weight * totals.at(name);
  }
  return sum;
}

}  // namespace

const RatioMetric* ratio_metric(std::string_view name) {
  const auto* found =
      std::ranges::find(kCountedMetrics, name, &CountedMetric::name);
  return found == std::end(kCountedMetrics) ? nullptr : &found->ratio;
}

Scores scores_from_counts(const Counts& totals) {
  const auto given = [&](const auto& weight) {
    return totals.contains(weight.first);
  };
  Scores scores;
  for (const auto& [name, ratio, absent_is_zero] : kCountedMetrics) {
    const bool allowed =
        absent_is_zero ? std::ranges::any_of(ratio.denominator, given)
                       : std::ranges::all_of(ratio.numerator, given) &&
                             std::ranges::all_of(ratio.denominator, given);
    if (!allowed) continue;
    scores[name] = ratio.score(weighted_sum(ratio.numerator, totals),
                               weighted_sum(ratio.denominator, totals));
  }
  return scores;
}

bool lower_is_better(const std::string& metric) {
  return metric == "perplexity" || metric == "nll" || metric == "loss" ||
         metric.ends_with("_loss");
}

}  // namespace ablate

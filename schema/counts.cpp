#include "schema/counts.h"

#include <cmath>

namespace ablate {
namespace {

double count_of(const Counts& totals, const std::string& name) {
  const auto found = totals.find(name);
  return found == totals.end() ? 0 : found->second;
}

/// Zero for an empty denominator, as the standard scorers have it.
double share(double part, double whole) {
  return whole == 0 ? 0 : part / whole;
}

}  // namespace

Scores scores_from_counts(const Counts& totals) {
  Scores scores;
  if (totals.contains("tp") || totals.contains("fp") || totals.contains("fn")) {
    const double tp = count_of(totals, "tp");
    const double fp = count_of(totals, "fp");
    const double fn = count_of(totals, "fn");
    scores["f1"] = share(2 * tp, (2 * tp) + fp + fn);
    scores["precision"] = share(tp, tp + fp);
    scores["recall"] = share(tp, tp + fn);
  }
  if (totals.contains("total") && totals.contains("correct")) {
    scores["accuracy"] = share(totals.at("correct"), totals.at("total"));
  }
  if (totals.contains("nll") && totals.contains("tokens")) {
    scores["perplexity"] = std::exp(totals.at("nll") / totals.at("tokens"));
  }
  return scores;
}

bool lower_is_better(const std::string& metric) {
  return metric == "perplexity" || metric == "nll" || metric == "loss" ||
         metric.ends_with("_loss");
}

}  // namespace ablate

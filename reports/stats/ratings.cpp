#include "reports/stats/ratings.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "reports/stats/cells.h"
#include "reports/stats/inference.h"

namespace ablate::reports {
namespace {

/// Of each example's mean, leaving out a rater if one is given.
Summary over_examples(
    const std::vector<const Rating*>& ratings,
    const std::optional<std::string>& without = std::nullopt) {
  std::map<std::string_view, std::vector<double>> by_example;
  for (const Rating* rating : ratings) {
    if (rating->rater != without)
      by_example[rating->history].push_back(rating->score);
  }
  std::vector<double> means;
  means.reserve(by_example.size());
  for (const auto& [example, scores] : by_example)
    means.push_back(*summarise(scores).mean);
  return summarise(means);
}

/// The squared differences between all ordered pairs, over one less than their
/// number.
double disagreement_among(const std::vector<double>& scores) {
  return 2 * static_cast<double>(scores.size()) *
         std::pow(*summarise(scores).sd, 2);
}

}  // namespace

RatingMean mean_of(const std::vector<const Rating*>& ratings) {
  std::set<std::string> raters;
  for (const Rating* rating : ratings) raters.insert(rating->rater);
  const Summary all = over_examples(ratings);
  RatingMean found{
      .mean = *all.mean, .examples = all.n, .raters = raters.size()};
  Noise noise{.seeds = raters.size(), .examples = all.n};
  if (all.sd)
    noise.example_variance = *all.sd * *all.sd / static_cast<double>(all.n);
  if (raters.size() > 1) {
    std::vector<double> means;
    means.reserve(raters.size());
    for (const auto& rater : raters)
      means.push_back(*over_examples(ratings, rater).mean);
    noise.seed_variance = jackknife_variance(means);
  }
  if (noise.standard_error() > 0) {
    const double reach = noise.half_width(1 - kSignificance);
    found.low = std::max<double>(found.mean - reach, kLowestRating);
    found.high = std::min<double>(found.mean + reach, kHighestRating);
  }
  return found;
}

Number agreement_of(const std::vector<const Rating*>& ratings) {
  std::map<std::string_view, std::map<std::string_view, double>> by_reply;
  for (const Rating* rating : ratings)
    by_reply[rating->reply][rating->rater] = rating->score;
  std::vector<double> all;
  double observed = 0;
  for (const auto& [reply, by_rater] : by_reply) {
    if (by_rater.size() < 2) continue;
    std::vector<double> scores;
    for (const auto& [rater, score] : by_rater) scores.push_back(score);
    observed += disagreement_among(scores);
    all.insert(all.end(), scores.begin(), scores.end());
  }
  const double expected = all.empty() ? 0 : disagreement_among(all);
  return expected > 0 ? 1 - (observed / expected) : Number();
}

}  // namespace ablate::reports

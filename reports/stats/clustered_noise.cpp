#include "reports/stats/clustered_noise.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

namespace ablate::reports {
namespace {

// One residual for each cell makes even equal variances look unequal: it gives
// about a third of the true degrees of freedom. Half of that is believed, and
// never to the point where it would multiply a small study's interval.
constexpr double kLoneRunsCredit = 1.5;
constexpr double kFewestByLoneRuns = 3;

}  // namespace

void ClusteredNoise::add(Cluster cluster, const Score& score) {
  members_.push_back(
      {score, clusters_.try_emplace(cluster, clusters_.size()).first->second});
}

/// Satterthwaite's degrees of freedom if each run had the variance that
/// `variance_of` gives it, and if a cluster had as much again in common where
/// that is `shared`. For runs alone, this is at most Bell and McCaffrey's.
template <typename VarianceOf>
double ClusteredNoise::freedom_if(const VarianceOf& variance_of,
                                  double pooled_freedom, bool shared) const {
  struct Sums {
    double variance = 0;
    double freedom = 0;  // Times the variance.
    double common = 0;
  };
  std::vector<Sums> sums(clusters_.size());
  double pooled = 0;
  for (const auto& [score, cluster] : members_) {
    const double own =
        score.weight * score.weight * variance_of(score) / score.runs;
    if (score.freedom == 0) {
      pooled += own;
      continue;
    }
    sums[cluster].variance += own;
    sums[cluster].freedom += own * score.freedom;
    sums[cluster].common += score.weight;
  }
  double total = pooled;
  double spread = pooled > 0 ? pooled * pooled / pooled_freedom : 0;
  for (const auto& [variance, freedom, common] : sums) {
    if (variance == 0) continue;
    const double own = variance + (shared ? common * common : 0);
    total += own;
    spread += own * own * variance / freedom;
  }
  return spread > 0 ? total * total / spread
                    : std::numeric_limits<double>::infinity();
}

/// With the variance that the residuals show in each part, as Welch has it.
template <typename PartOf>
double ClusteredNoise::freedom_by_part(const PartOf& part_of,
                                       Variance pooled) const {
  using Part = std::invoke_result_t<PartOf, const Score&>;
  boost::unordered_flat_map<Part, std::pair<double, double>> sums;
  for (const auto& [score, cluster] : members_) {
    if (score.freedom == 0) continue;
    auto& [squares, weights] = sums[part_of(score)];
    squares += std::pow(score.weight * score.residual, 2);
    weights += score.weight * score.weight / score.runs;
  }
  // Relative to the largest, so that squaring cannot overflow.
  double largest = std::max(pooled.value, std::numeric_limits<double>::min());
  for (const auto& [part, sum] : sums)
    largest = std::max(largest, sum.first / sum.second);
  return freedom_if(
      [&](const Score& score) {
        if (score.freedom == 0) return pooled.value / largest;
        const auto [squares, weights] = sums.at(part_of(score));
        return squares / weights / largest;
      },
      pooled.freedom);
}

/// Few runs cannot show whose variance is the larger, so this takes the worst
/// of several cases: all of it on any one side, or as seen at each level of any
/// axis, or as seen in each cell, since a few may hold most of the noise.
double ClusteredNoise::fewest_degrees_of_freedom(Variance pooled) const {
  const auto alike = [](const Score&) { return 1.0; };
  double fewest = std::min(freedom_if(alike, pooled.freedom),
                           freedom_if(alike, pooled.freedom, true));
  const double if_alike = fewest;
  std::map<size_t, std::set<size_t>> sides;  // Their clusters.
  boost::unordered_flat_map<const Levels*, size_t> by_cell;
  bool borrows = false;
  for (const auto& [score, cluster] : members_) {
    if (score.side != kNoSide) sides[score.side].insert(cluster);
    ++by_cell[score.levels];
    borrows = borrows || score.freedom == 0;
  }
  // The bound falls well short at high leverage, where one degree of freedom in
  // place of two would triple the interval.
  double least = std::min(if_alike, 2.0);
  for (const auto& [side, clusters] : sides) {
    least = std::min(least, static_cast<double>(clusters.size()) - 1);
    const size_t chosen = side;
    const auto only_there = [&](const Score& score) {
      return score.side == chosen ? 1.0 : 0.0;
    };
    fewest = std::min(fewest, freedom_if(only_there, pooled.freedom));
  }
  for (size_t axis = 0; axis < members_[0].score.levels->size(); ++axis) {
    const auto level = [&](const Score& score) {
      return (*score.levels)[axis];
    };
    fewest = std::min(fewest, freedom_by_part(level, pooled));
  }
  double by_cells =
      freedom_by_part([](const Score& score) { return score.levels; }, pooled);
  if (std::ranges::any_of(by_cell, [](auto& cell) { return cell.second == 1; }))
    by_cells = std::max(kLoneRunsCredit * by_cells, kFewestByLoneRuns);
  fewest = std::min(fewest, by_cells);
  if (!borrows)
    fewest = std::min(fewest, static_cast<double>(clusters_.size()) - 1);
  return std::max({fewest, least, 1.0});
}

std::optional<ClusteredNoise::Variance> ClusteredNoise::variance(
    Variance pooled) const {
  if (members_.empty()) return Variance{0, 1};
  struct Sums {
    double residuals = 0;
    // Of the scores that have no residual.
    double weights = 0;
    double squared_weights = 0;
  };
  std::vector<Sums> sums(clusters_.size());
  for (const auto& [score, cluster] : members_) {
    if (score.freedom > 0) {
      sums[cluster].residuals += score.weight * score.residual;
      continue;
    }
    if (pooled.freedom == 0) return std::nullopt;
    sums[cluster].weights += score.weight;
    sums[cluster].squared_weights += score.weight * score.weight;
  }
  double total = 0;
  for (const auto& [residuals, weights, squared_weights] : sums) {
    // Whichever is worse: that they share all of their noise, or none.
    total += (residuals * residuals) +
             (pooled.value * std::max(weights * weights, squared_weights));
  }
  double skewness = 0;
  for (const Sums& own : sums) {
    if (total > 0) skewness += std::pow(own.residuals / std::sqrt(total), 3);
  }
  return Variance{total, fewest_degrees_of_freedom(pooled), skewness};
}

}  // namespace ablate::reports

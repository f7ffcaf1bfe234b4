#include "reports/stats/chance_changes.h"

#include <cmath>

namespace ablate::reports {
namespace {

constexpr double kLargestChanceShare = 0.2;
constexpr size_t kGradesPerBlock = 20;
constexpr size_t kGrades = (kMostBlocks * kGradesPerBlock) + 1;

/// How steadily the blocks agree, once those in the bits of `reversed` have
/// their signs changed. It rises with Student's t, and n blocks with the same
/// gain and none in the others get the grade n * kGradesPerBlock.
size_t steadiness(const BlockGains& gains, size_t reversed) {
  double sum = 0;
  double squares = 0;
  for (size_t block = 0; block < gains.size(); ++block) {
    sum += ((reversed >> block) & 1U) != 0 ? -gains[block] : gains[block];
    squares += gains[block] * gains[block];
  }
  const double agreeing = sum * sum / squares;
  return std::isfinite(agreeing) ? std::lround(agreeing * kGradesPerBlock) : 0;
}

}  // namespace

ChanceFilter::ChanceFilter(std::span<const BlockGains* const> examples,
                           size_t blocks) {
  // Reversing all blocks changes nothing, so the last keeps its sign.
  const size_t ways = size_t{1} << (blocks - 1);
  std::array<double, kGrades> seen{};
  std::array<double, kGrades> expected{};
  for (const BlockGains* gains : examples) {
    ++seen[steadiness(*gains, 0)];
    for (size_t reversed = 1; reversed < ways; ++reversed)
      expected[steadiness(*gains, reversed)] +=
          1 / static_cast<double>(ways - 1);
  }
  double passing = 0;
  double by_chance = 0;
  // What only one block shows never passes.
  for (size_t grade = kGrades - 1; grade > kGradesPerBlock; --grade) {
    passing += seen[grade];
    by_chance += expected[grade];
    if (seen[grade] > 0 && by_chance <= kLargestChanceShare * passing) {
      cut_off_ = grade;
      by_chance_ = by_chance;
    }
  }
}

bool ChanceFilter::passes(const BlockGains& gains) const {
  return cut_off_ && steadiness(gains, 0) >= *cut_off_;
}

}  // namespace ablate::reports

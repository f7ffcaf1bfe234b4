#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "reports/stats/chance_changes.h"

namespace ablate::reports {
namespace {

/// How many examples pass in a study where each is a toss of a coin for both
/// levels, on average.
double passing_by_chance(size_t examples, size_t seeds) {
  constexpr int kStudies = 50;
  std::mt19937 random(examples + seeds);
  const auto toss = [&] { return static_cast<double>(random() % 2); };
  double passing = 0;
  for (int study = 0; study < kStudies; ++study) {
    std::vector<BlockGains> gains(examples);
    std::vector<const BlockGains*> all;
    for (BlockGains& one : gains) {
      for (size_t seed = 0; seed < seeds; ++seed) {
        one[seed] = toss();
        one[seed] -= toss();
      }
      all.push_back(&one);
    }
    const ChanceFilter filter(all, seeds);
    passing += static_cast<double>(std::ranges::count_if(
        gains, [&](const BlockGains& one) { return filter.passes(one); }));
  }
  return passing / kStudies;
}

TEST(ChanceFilter, EqualLevelsChangeFewerThanOneExample) {
  for (const size_t examples : {10, 100, 500}) {
    for (const size_t seeds : {2, 3, 6})
      EXPECT_LT(passing_by_chance(examples, seeds), 1)
          << examples << " " << seeds;
  }
}

}  // namespace
}  // namespace ablate::reports

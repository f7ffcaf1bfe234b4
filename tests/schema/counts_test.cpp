#include "schema/counts.h"

#include <gtest/gtest.h>

#include <cmath>

namespace ablate::testing {
namespace {

TEST(Counts, GiveCorpusScores) {
  const auto scores = scores_from_counts({{"tp", 90},
                                          {"fp", 533},
                                          {"fn", 33},
                                          {"correct", 3},
                                          {"total", 4},
                                          {"nll", 6},
                                          {"tokens", 3}});
  EXPECT_NEAR(scores.at("f1"), 0.241287, 1e-6);
  EXPECT_DOUBLE_EQ(scores.at("precision"), 90.0 / 623);
  EXPECT_DOUBLE_EQ(scores.at("recall"), 90.0 / 123);
  EXPECT_DOUBLE_EQ(scores.at("accuracy"), 0.75);
  EXPECT_DOUBLE_EQ(scores.at("perplexity"), std::exp(2));
}

TEST(Counts, NoPredictionsScoreZeroAndUnknownCountsScoreNothing) {
  EXPECT_EQ(scores_from_counts({{"tp", 0}, {"fp", 0}, {"fn", 2}}),
            (Scores{{"f1", 0}, {"precision", 0}, {"recall", 0}}));
  EXPECT_TRUE(scores_from_counts({{"unparsed", 2}}).empty());
}

}  // namespace
}  // namespace ablate::testing

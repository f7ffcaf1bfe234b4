#include "reports/stats/ratings.h"

#include <gtest/gtest.h>

#include <cmath>

namespace ablate::reports {
namespace {

/// A row for each rater, with a digit or a gap for each example.
struct RatingTable {
  explicit RatingTable(const std::vector<std::string>& rows) {
    for (size_t rater = 0; rater < rows.size(); ++rater) {
      for (size_t place = 0; place < rows[rater].size(); ++place) {
        if (rows[rater][place] == '.') continue;
        const auto name = std::to_string(place);
        ratings.push_back({1, std::to_string(rater), name, name, "",
                           1.0 * (rows[rater][place] - '0')});
      }
    }
    for (const Rating& rating : ratings) all.push_back(&rating);
  }

  std::vector<Rating> ratings;
  std::vector<const Rating*> all;
};

TEST(Ratings, AgreementIsKrippendorffsAlpha) {
  // His worked example with four observers and missing values.
  const RatingTable table(
      {"123321412...", "1233224125.3", ".3332342251.", "12332441251."});
  EXPECT_NEAR(*agreement_of(table.all), 0.849, 5e-4);
  EXPECT_EQ(agreement_of(RatingTable({"15", "15"}).all), 1);
  EXPECT_FALSE(agreement_of(RatingTable({"33", "33"}).all));
  EXPECT_FALSE(agreement_of(RatingTable({"1.", ".5"}).all));
}

TEST(Ratings, TheIntervalHasTheNoiseOfExamplesAndOfRaters) {
  // A variance of 1/3 over 4 examples, and t(3) = 3.182.
  const RatingMean one = mean_of(RatingTable({"2233"}).all);
  EXPECT_EQ(one.mean, 2.5);
  EXPECT_NEAR(*one.high, 2.5 + (3.1824 * std::sqrt(1.0 / 12)), 1e-4);
  // Every example has the same mean, yet the raters differ: t(2) = 4.303.
  const RatingMean three = mean_of(RatingTable({"33", "33", "44"}).all);
  EXPECT_NEAR(*three.low, (10.0 / 3) - (4.3027 / 3), 1e-4);
  EXPECT_FALSE(mean_of(RatingTable({"4"}).all).low);
}

}  // namespace
}  // namespace ablate::reports

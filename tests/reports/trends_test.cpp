#include <gmock/gmock.h>

#include <random>

#include "reports/sections/formats.h"
#include "tests/reports/fixtures/grids.h"

namespace ablate::reports {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// Ranks listed out of order, each with its true score, on two models.
Results ranks_scoring(const std::array<double, 5>& scores, double sd,
                      unsigned chance = 1, int seeds = 6) {
  constexpr std::array kOrder{2, 0, 1, 3, 4};
  std::mt19937 random(chance);
  std::normal_distribution<double> noise(0, sd);
  Results results = fixtures::full_grid(
      {{"rank", {8, 2, 4, 16, 32}}, {"model", {"strong", "weak"}}}, seeds,
      [&](reports::Run& run) {
        run.score = scores.at(kOrder.at(run.levels[0])) -
                    (0.2 * run.levels[1]) + noise(random);
        run.validation = run.score;
      });
  results.margin = 0.005;
  return results;
}

constexpr std::array kSaturating{0.60, 0.66, 0.70, 0.70, 0.70};

std::string in_format(const Results& results, std::string_view format) {
  return format_named(format).write({analyse(results)}, {});
}

Json trends_in(const Results& results) {
  return Json::parse(in_format(results, "json"))["trends"];
}

TEST(Trends, RisesAndLevelsOffUnderEveryDesign) {
  const Results matched = ranks_scoring(kSaturating, 0.001);
  const Results repeated = fixtures::own_seeds(matched);
  const Results sampled = fixtures::sampled(
      matched,
      [](const reports::Run& run) { return run.levels != Levels{3, 0}; });
  for (const Results& results : {matched, repeated, sampled}) {
    const Json trend = trends_in(results).at(0);
    for (size_t i = 0; i < kSaturating.size(); ++i) {
      const Json& point = trend["points"].at(i);
      EXPECT_EQ(point["level"], 2 << i);
      EXPECT_NEAR(point["mean"].get<double>(), kSaturating.at(i) - 0.1, 0.002);
      EXPECT_LT(point["low"], point["mean"]);
    }
    EXPECT_NEAR(trend["steps"][1]["delta"].get<double>(), 0.04, 0.002);
    EXPECT_EQ(trend["steps"][1]["verdict"], "better");
    EXPECT_EQ(trend["plateau"], 8);
    EXPECT_EQ(trend["summary"],
              "Test F1 rises from 2 to 8. It levels off at rank=8: every "
              "higher level tried is within ±0.5 F1 of that.");
  }
  for (const char* format : {"html", "markdown", "latex"})
    EXPECT_THAT(in_format(matched, format), HasSubstr("Test F1 against rank"));
  EXPECT_THAT(answer_text({analyse(matched)}), HasSubstr("rises from 2 to 8"));
}

TEST(Trends, NoPlateauIsClaimedWithoutSupport) {
  Results no_margin = ranks_scoring(kSaturating, 0.001);
  no_margin.margin.reset();
  EXPECT_EQ(trends_in(no_margin)[0]["plateau"], nullptr);
  EXPECT_THAT(trends_in(no_margin)[0]["summary"].get<std::string>(),
              HasSubstr("set a margin"));
  EXPECT_EQ(trends_in(ranks_scoring(kSaturating, 0.02))[0]["plateau"], nullptr);

  // Each step is within the margin, and two together are not.
  const Results creeping =
      ranks_scoring({0.6, 0.603, 0.606, 0.609, 0.612}, 2e-4);
  EXPECT_EQ(trends_in(creeping)[0]["plateau"], 16);
  // Its last step is small, but decided.
  EXPECT_THAT(trends_in(creeping)[0]["summary"].get<std::string>(),
              HasSubstr("It moves by less than the margin from rank=16"));
}

TEST(Trends, AMarginInPointsIsNotUsedOnScoresOutOfOne) {
  Results results = ranks_scoring(kSaturating, 0.02);
  results.margin = 0.5;
  EXPECT_THAT(answer_text({analyse(results)}),
              AllOf(HasSubstr("margin is not used"), Not(HasSubstr("flat")),
                    Not(HasSubstr("equivalent"))));
  for (reports::Run& run : results.runs) *run.score *= 100;
  EXPECT_EQ(analyse(results).results->margin, 0.5);
}

TEST(Trends, AFalsePlateauIsRare) {
  constexpr int kStudies = 400;
  int claimed = 0;
  for (int study = 0; study < kStudies; ++study) {
    // The last level gains exactly the margin.
    const Results results =
        ranks_scoring({0.6, 0.7, 0.7, 0.7, 0.705}, 0.002, study, 4);
    claimed += analyse(results).trends.at(0).plateau.has_value() ? 1 : 0;
  }
  EXPECT_LE(claimed, 0.08 * kStudies);
}

TEST(Trends, ALevelGainsNothingByLosingItsWeakCells) {
  Results results = ranks_scoring(kSaturating, 0.001);
  for (reports::Run& run : results.runs) {
    if (run.levels == Levels{4, 1}) fixtures::diverge(run);
  }
  const Json trend = trends_in(results).at(0);
  EXPECT_NEAR(trend["points"][4]["mean"].get<double>(),
              trend["points"][3]["mean"].get<double>(), 0.002);
  EXPECT_EQ(trend["points"][4]["failed_runs"], 6);
  EXPECT_EQ(trend["plateau"], nullptr);
}

TEST(Trends, ATunedAxisShowsAllItsCandidatesUnlessSomeWerePruned) {
  Results results = ranks_scoring({0.5, 0.6, 0.7, 0.6, 0.5}, 0.001);
  results.axes[0].role = Role::kTuned;
  for (reports::Run& run : results.runs) run.selected = run.levels[0] == 0;
  EXPECT_EQ(trends_in(results).at(0)["summary"],
            "Test F1 rises from 2 to 8 and falls from 8 to 32.");
  results.runs.back().state = "pruned";
  results.runs.back().score.reset();
  EXPECT_EQ(trends_in(results), Json::array());
}

TEST(Interactions, EachAxisIsShownAtEachLevelOfTheOther) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<double> noise(0, 0.001);
  const Results matched = fixtures::full_grid(
      {{"adapter", {"lora", "dora"}}, {"model", {"small", "medium", "large"}}},
      5, [&](reports::Run& run) {
        run.score = 0.5 + (0.1 * run.levels[1]) + noise(random) +
                    (run.levels == Levels{1, 2} ? 0.05 : 0);
      });
  for (const Results& results : {matched, fixtures::own_seeds(matched)}) {
    const Json held =
        Json::parse(in_format(results, "json"))["interactions"][1];
    ASSERT_EQ(held["holds"], true);
    EXPECT_NEAR(held["by_level"].at(1)["delta"].get<double>(), 0, 0.003);
    EXPECT_NEAR(held["by_level"].at(2)["delta"].get<double>(), 0.05, 0.003);
    EXPECT_NEAR(held["other_by_level"].at(0)["delta"].get<double>(), 0.2,
                0.003);
    EXPECT_NEAR(held["other_by_level"].at(1)["delta"].get<double>(), 0.25,
                0.003);
    EXPECT_THAT(in_format(results, "markdown"),
                AllOf(HasSubstr("| adapter: dora vs lora | model=large |"),
                      HasSubstr("| model: large vs small | adapter=dora |")));
    EXPECT_THAT(in_format(results, "latex"),
                AllOf(HasSubstr("adapter=dora & +2"), Not(HasSubstr("U+"))));
  }
}

}  // namespace
}  // namespace ablate::reports

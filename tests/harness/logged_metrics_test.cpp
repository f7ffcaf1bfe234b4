#include "harness/ingest/formats/logged_metrics.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace ablate {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string split_by(const SplitRule& rule, const std::string& name) {
  const auto score = rule.score_of(name);
  return score ? score->split + ' ' + score->metric : "";
}

TEST(SplitRule, AWordAtEitherEndNamesTheSplit) {
  const std::map<std::string, std::string> expected{
      {"eval_f1", "validation f1"},
      {"eval/f1", "validation f1"},
      {"val_macro_f1", "validation macro_f1"},
      {"Dev.BLEU", "validation BLEU"},
      {"Loss/val", "validation Loss"},
      {"test_f1", "test f1"},
      {"predict_bleu-4", "test bleu-4"},
      {"eval_test_f1", "test f1"},
      {"train/predict_f1", "test f1"},
      {"eval_train_f1", ""},
      {"train_loss", ""},
      {"loss/train", ""},
      {"eval_runtime", ""},
      {"value_loss", ""},
      {"latest_f1", ""},
      {"test", ""},
      {"test_", ""},
      {"f1", ""}};
  for (const auto& [name, score] : expected)
    EXPECT_EQ(split_by({}, name), score) << name;
}

TEST(SplitRule, TheClosestOverrideComesFirst) {
  const SplitRule rule({{"eval_*", "test"},
                        {"eval_dev_*", "validation"},
                        {"eval_loss", "none"},
                        {"val_auc", "test"},
                        {"*@holdout", "test"},
                        {"f1", "test"}});
  const std::map<std::string, std::string> expected{
      {"eval/f1", "test f1"},      {"eval_dev_f1", "validation f1"},
      {"eval_loss", ""},           {"eval_runtime", ""},
      {"val_auc", "test auc"},     {"f1@holdout", "test f1"},
      {"f1", "test f1"},           {"macro_f1", ""},
      {"f1_val", "validation f1"}, {"eval_", ""}};
  for (const auto& [name, score] : expected)
    EXPECT_EQ(split_by(rule, name), score) << name;
}

class Logged : public ::testing::Test {
 protected:
  void log(const std::string& name,
           const std::vector<std::pair<int, double>>& values,
           std::string_view source = {}) {
    for (const auto& [step, value] : values)
      metrics.add({name, step, value}, source);
  }

  void take(const Event& event) {
    if (const auto* point = std::get_if<PointsEvent>(&event)) {
      points.push_back(
          fmt::format("{}={}", point->step, point->metrics.begin()->second));
      return;
    }
    const auto& [scope, values] = std::get<ScoresEvent>(event);
    scores.push_back(fmt::format(
        "{}{}={}", scope.split,
        scope.step ? fmt::format("@{}", *scope.step) : "", values.at("f1")));
  }

  std::vector<std::string> points;
  std::vector<std::string> scores;
  LoggedMetrics metrics{SplitRule(), [this](const Event& one) { take(one); }};
};

TEST_F(Logged, TheBestCheckpointsTestScoreDoesNotChooseTheLastStep) {
  log("eval_f1", {{10, 0.7}, {20, 0.6}, {20, 0.7}});
  EXPECT_THAT(scores, ElementsAre("validation@10=0.7", "validation@20=0.6"));
  log("test_f1", {{20, 0.5}});
  metrics.finish();
  EXPECT_EQ(scores.back(), "test=0.5");
  EXPECT_THAT(points, ElementsAre("10=0.7", "20=0.6", "20=0.5"));
  EXPECT_FALSE(metrics.fault() || metrics.warning());
}

TEST_F(Logged, ATestScoreFromBeforeTrainingIsNeverTheResult) {
  log("val_f1", {{0, 0.1}, {9, 0.7}});
  log("test_f1", {{0, 0.2}, {10, 0.6}});
  metrics.finish();
  EXPECT_THAT(scores,
              ElementsAre("validation@0=0.1", "validation@9=0.7", "test=0.6"));
}

TEST_F(Logged, TestScoresOfEachEvaluationKeepTheirSteps) {
  log("val_f1", {{0, 0.7}, {1, 0.6}});
  log("test_f1", {{0, 0.2}, {1, 0.3}});
  metrics.finish();
  EXPECT_THAT(scores, ElementsAre("validation@0=0.7", "validation@1=0.6",
                                  "test@0=0.2", "test@1=0.3"));
}

TEST_F(Logged, AResumedRunCountsTheEvaluationsBeforeItsCheckpoint) {
  metrics.recall("test_f1", 10, 0.2);
  metrics.recall("test_f1", 20, 0.9);
  log("test_f1", {{20, 0.3}});
  metrics.finish();
  EXPECT_THAT(scores, ElementsAre("test@10=0.2", "test@20=0.3"));
}

TEST_F(Logged, SeveralScoresWithoutStepsConflict) {
  log("val_f1", {{0, 0.1}, {0, 0.1}});
  EXPECT_FALSE(metrics.fault());
  log("val_f1", {{0, 0.7}});
  EXPECT_THAT(metrics.fault().value(),
              HasSubstr(R"('splits: {"val_f1": last validation f1}')"));
}

TEST_F(Logged, ValuesWithoutStepsAreNumberedAndTheLastMayBeTheScore) {
  metrics = {SplitRule(SplitRule::Overrides{{"val_*", "last validation"}}),
             [this](const Event& one) { take(one); }};
  log("val_f1", {{0, 0.1}, {0, 0.7}, {0, 0.7}, {0, 0.6}});
  metrics.finish();
  EXPECT_THAT(points, ElementsAre("0=0.1", "1=0.7", "2=0.7", "3=0.6"));
  EXPECT_THAT(scores, ElementsAre("validation=0.6"));
  EXPECT_FALSE(metrics.fault() || metrics.warning());
}

TEST_F(Logged, ASummaryIsNoPointButALateFirstStepIs) {
  metrics.add({"val_f1", 1, 0.7, 200});
  metrics.add({"val_f1", 0, 0.1, 100});
  metrics.add({"val_f1", 0, 0.7, 300});
  metrics.finish();
  EXPECT_THAT(points, ElementsAre("1=0.7", "0=0.1"));
  EXPECT_FALSE(metrics.fault() || metrics.warning());
}

TEST_F(Logged, OtherDataUnderTheValidationsNameIsLeftOutAloud) {
  log("eval_f1", {{10, 0.7}, {10, 0.9}});
  metrics.add({"eval_f1", std::nullopt, 0.9});
  metrics.finish();
  EXPECT_THAT(scores, ElementsAre("validation@10=0.7"));
  EXPECT_THAT(metrics.warning().value(), HasSubstr("logged eval_f1 as 0.9"));
  EXPECT_FALSE(metrics.fault());
}

TEST_F(Logged, FoldsConflict) {
  log("val_f1", {{1, 0.5}, {2, 0.6}, {1, 0.4}});
  EXPECT_THAT(metrics.fault().value(),
              HasSubstr("the validation f1 at step 1 as both 0.5 and 0.4"));
}

TEST_F(Logged, BatchesUnderOneStepConflict) {
  log("val_f1", {{0, 0.5}, {0, 0.6}, {1, 0.4}});
  EXPECT_TRUE(metrics.fault());
}

TEST_F(Logged, TwoTestScoresConflict) {
  log("test_f1", {{5, 0.5}, {5, 0.6}});
  EXPECT_TRUE(metrics.fault());
}

TEST_F(Logged, TwoRunsConflict) {
  log("test_f1", {{0, 0.5}}, "first");
  log("test_f1", {{0, 0.6}}, "second");
  EXPECT_TRUE(metrics.fault());
}

TEST_F(Logged, TwoNamesForOneScoreConflict) {
  log("val_f1", {{1, 0.5}});
  log("dev_f1", {{1, 0.6}});
  EXPECT_THAT(metrics.fault().value(), HasSubstr(R"({"dev_f1": none})"));
}

}  // namespace
}  // namespace ablate

#include "schema/events.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/files.h"

namespace ablate::testing {
namespace {

std::string event_error(const std::string& line) {
  return error_of([&] { parse_event(line); });
}

TEST(Events, BareNonFiniteNumbersAreNumbersAndQuotedOnesStayText) {
  const auto points = std::get<PointsEvent>(parse_event(
      R"({"step": 3, "metrics": {"a": NaN, "b": Infinity, "c": -Infinity}})"));
  EXPECT_TRUE(std::isnan(points.metrics.at("a")));
  EXPECT_EQ(points.metrics.at("b"), INFINITY);
  EXPECT_EQ(points.metrics.at("c"), -INFINITY);

  const auto example = std::get<ExampleEvent>(parse_event(
      R"({"split": "test", "example": 7, "output": "a \" NaN \\u0000 \u0000"})"));
  EXPECT_EQ(example.example, "7");
  EXPECT_EQ(example.scope.task, "main");
  EXPECT_EQ(example.output, "a \" NaN \\u0000 \uFFFD");
}

TEST(Events, WhatIsWrittenIsReadBack) {
  const auto scores =
      std::get<ScoresEvent>(parse_event(format_event(ScoresEvent{
          Scope{"validation", "cdr", 12}, {{"f1", 0.1}, {"loss", INFINITY}}})));
  EXPECT_EQ(scores.scope, (Scope{"validation", "cdr", 12}));
  EXPECT_EQ(scores.scores, (Scores{{"f1", 0.1}, {"loss", INFINITY}}));
}

TEST(Events, AnExamplesScoresAndClassesBecomeCounts) {
  const auto example = std::get<ExampleEvent>(parse_event(
      R"({"split": "test", "example": 7, "scores": {"judge": 4},
          "classes": {"gold": 1.0, "predicted": "1"}})"));
  EXPECT_EQ(example.counts, (Counts{{"sum:judge", 4},
                                    {"n:judge", 1},
                                    {"tp:1", 1},
                                    {"correct", 1},
                                    {"total", 1}}));
  EXPECT_EQ(example.gold, "1");
  EXPECT_EQ(
      event_error(R"({"split": "test", "example": 7, "classes": {"gold": 1}})"),
      R"("classes" needs a "gold" and a "predicted", each a name or a number)");
}

TEST(Events, MistakesAreNamed) {
  EXPECT_EQ(event_error(R"({"step": 1, "met)"), "it is not a JSON object");
  EXPECT_EQ(event_error(R"({"metrics": {"a": 1}})"),
            R"("metrics" needs a "step"; a final result goes under "scores")");
  EXPECT_EQ(event_error(R"({"step": 1.5, "metrics": {}})"),
            "'step' must be a whole number");
  EXPECT_EQ(event_error(R"({"split": "test", "scores": {"f1": "high"}})"),
            "'f1' is not a number");
  EXPECT_EQ(event_error(R"({"scores": {"f1": 1}})"),
            R"(it needs a "split", such as "test")");
  EXPECT_EQ(event_error(std::string(100000, '[')),
            "it nests deeper than 64 levels");
}

}  // namespace
}  // namespace ablate::testing

#include "reports/sections/formats.h"

#include <gmock/gmock.h>

#include "common/csv.h"
#include "tests/reports/fixtures/grids.h"

namespace ablate::reports {
namespace {

using fixtures::diverge;
using fixtures::full_grid;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string written(const Results& results, std::string_view format) {
  return format_named(format).write({analyse(results)}, {});
}

std::string answer_of(const Results& results) {
  return answer_text({analyse(results)});
}

/// DoRA gains 1.0, 1.1 and 1.2 points; the weak model diverges in fp16.
Results adapters_and_precisions() {
  return full_grid(
      {{"adapter", {"lora", "dora"}},
       {"model", {"strong", "weak"}},
       {"precision", {"bf16", "fp16"}}},
      3, [](reports::Run& run) {
        const auto seed = static_cast<double>(run.seed);
        run.score = 0.7 + (run.levels[0] * (0.009 + (0.001 * seed))) -
                    (0.2 * run.levels[1]) +
                    (run.levels[2] * 0.001 * (seed - 2));
        run.validation = *run.score + 0.02 - (0.01 * run.levels[2]);
        if (run.levels[1] == 1 && run.levels[2] == 1) diverge(run);
      });
}

Results with_level_named(const std::string& name) {
  return full_grid({{"method", {"plain", name}}, {"shift", {-1, 1}}}, 2,
                   [&](reports::Run& run) {
                     run.score = run.validation = run.id;
                     if (run.id > 1) return;
                     diverge(run);
                     run.error = name;
                   });
}

TEST(Answer, StatesEachEffectAndTheRecommendation) {
  EXPECT_THAT(answer_of(adapters_and_precisions()),
              AllOf(HasSubstr("dora beats lora by 1.1 F1 (95% interval 0.9 to "
                              "1.3; 3 seeds, 3 of 4 pairs of cells)."),
                    HasSubstr("Validation recommends adapter=dora, "
                              "model=strong, precision=bf16, "
                              "with test F1 71.1 (SD 0.1, n = 3).")));
}

TEST(Answer, SaysHowItChoseTheCellsThatItShows) {
  auto results =
      full_grid({{"a", {1, 2, 3, 4, 5}}, {"b", {1, 2, 3, 4, 5}}}, 1,
                [](reports::Run& run) { run.score = run.validation = run.id; });
  EXPECT_THAT(answer_of(results),
              HasSubstr("12 of 25 cells, by validation score"));
  for (auto& run : results.runs) run.validation.reset();
  EXPECT_THAT(answer_of(results),
              HasSubstr("12 of 25 cells, in the grid's order"));
}

TEST(Answer, DisclosesATieOnValidation) {
  const Results results =
      full_grid({{"method", {"a", "b", "c", "d"}}}, 2, [](reports::Run& run) {
        run.score = run.id;
        run.validation = run.levels[0] == 0 ? 0.4 : 0.5;
      });
  EXPECT_THAT(answer_of(results),
              AllOf(HasSubstr("Validation recommends method=b"),
                    HasSubstr("It ties on validation with 2 other cells")));
  EXPECT_THAT(answer_of(adapters_and_precisions()), Not(HasSubstr("It ties")));
}

TEST(Answer, DivergenceMakesNoPrecisionEffectAndItsPairsAreNamed) {
  const Results results = adapters_and_precisions();
  EXPECT_THAT(
      answer_of(results),
      AllOf(
          HasSubstr("fp16 against bf16 is inconclusive: 0.0 F1"),
          HasSubstr(
              "Runs that diverged: 6 of 12 with fp16, all with model=weak."),
          HasSubstr(
              "Missing pairs: 2 with model=weak, precision=fp16 (diverged).")));
  EXPECT_THAT(
      written(results, "markdown"),
      HasSubstr(
          "| precision: fp16 vs bf16 | adapter=dora, model=weak | missing | "
          "precision=fp16 (3 diverged: overflow at step 12) |"));
}

TEST(Answer, WithOneSeedSpeaksOfTheModelsAndOfTheSdThatWouldUndoIt) {
  const std::string text =
      answer_of(full_grid({{"rank", {8, 16}}}, 1, [](reports::Run& run) {
        run.score = 70 + (10 * run.levels[0]);
      }));
  EXPECT_THAT(
      text,
      AllOf(HasSubstr("Among these trained models, rank=16 against rank=8"),
            HasSubstr("provisional"), HasSubstr("A seed SD of 3.6 would undo"),
            HasSubstr("70.0   –  1"), HasSubstr("Without per-example counts")));
}

TEST(Answer, ShowsMeanSdAndN) {
  EXPECT_THAT(
      answer_of(full_grid(
          {}, 3, [](reports::Run& run) { run.score = 68 + (2 * run.seed); })),
      HasSubstr("72.0 (SD 2.0, n = 3)"));
}

TEST(Answer, PointsToTheNextRunsOnlyIfSomethingIsInconclusive) {
  const auto with_gain = [](double gain) {
    return answer_of(
        full_grid({{"rank", {"8", "16"}}}, 3, [&](reports::Run& run) {
          run.score =
              50 + (run.levels[0] == 0 ? 0 : gain + (run.seed == 2 ? 1 : -0.4));
        }));
  };
  EXPECT_THAT(with_gain(0), HasSubstr("What to run next"));
  EXPECT_THAT(with_gain(30), Not(HasSubstr("What to run next")));
}

TEST(Answer, WarnsOfRunsFromDifferentCode) {
  Report report{analyse(adapters_and_precisions())};
  report.provenance.facts = {{"git_commit", 1, {{"abc", 24}}}};
  EXPECT_THAT(answer_text(report), Not(HasSubstr("Warning")));
  report.provenance.facts[0].distinct = 2;
  EXPECT_THAT(answer_text(report),
              HasSubstr("Warning: The runs may differ in code"));
}

TEST(Answer, AnAcceptedChangeReplacesTheWarningOnItsFile) {
  Results results = adapters_and_precisions();
  results.accepted = {{"src/train.py changed", 12}};
  Report report{analyse(results)};
  report.provenance.files = {{"/a/rain.py", "1", 12, true},
                             {"/a/src/train.py", "2", 12, true}};
  EXPECT_THAT(answer_text(report),
              AllOf(HasSubstr("--keep: src/train.py changed (12 runs)."),
                    HasSubstr("they read different versions of rain.py.")));
}

TEST(Answer, ADiscardedRunIsListedAndIsNoFailure) {
  Results results =
      full_grid({{"method", {"a", "b"}}}, 4, [](reports::Run& run) {
        run.score = run.validation =
            (10.0 * run.levels[0]) + static_cast<double>(run.id % 3);
        if (run.id != 8) return;
        diverge(run);
        run.state = "discarded";
        run.error = "bad node";
        run.notes = {"the fan broke"};
      });
  results.versions = 2;
  EXPECT_THAT(written(results, "markdown"),
              AllOf(HasSubstr("This is version 1 of 2"),
                    HasSubstr("| 8 | method=b | bad node |"),
                    HasSubstr("| 8 | method=b | the fan broke |"),
                    Not(HasSubstr("retry"))));
  const Json report = Json::parse(written(results, "json"));
  EXPECT_EQ(report["discarded"][0]["reason"], "bad node");
  EXPECT_EQ(report["recommended"][0]["levels"]["method"], "b");
  EXPECT_EQ(report["contrasts"][0]["level_failure_rate"], 0);
  EXPECT_EQ(report["contrasts"][0]["provisional"], false);
}

TEST(Formats, JsonHasNullsWhereNothingCanBeComputed) {
  const Json report = Json::parse(
      written(full_grid({{"rank", {8, 16}}}, 1,
                        [](reports::Run& run) { run.state = "queued"; }),
              "json"));
  const Json& contrast = report["contrasts"][0];
  for (const char* field : {"delta", "low", "high", "p_adjusted"}) {
    EXPECT_TRUE(contrast.at(field).is_null()) << field;
  }
  EXPECT_EQ(contrast["level"], 16);
  EXPECT_EQ(contrast["within"], Json::object());
  EXPECT_EQ(contrast["pairs_missing"], 1);
  EXPECT_TRUE(report["cells"][0].at("mean").is_null());
}

TEST(Formats, SayWhatToRunNextAndWhatItCosts) {
  Results results = full_grid(
      {{"method", {"a", "b"}}}, 3,
      [](reports::Run& run) { run.score = run.levels[0] * run.seed; });
  results.seconds = 6 * 600;
  EXPECT_THAT(written(results, "markdown"),
              AllOf(HasSubstr("b vs a is limited mainly by seeds. About 2 more "
                              "seeds would settle it, "
                              "at about 40m 00s"),
                    HasSubstr("adding seeds until p drops is not a test")));
}

TEST(Formats, UsersTextStaysText) {
  EXPECT_THAT(written(with_level_named("</td><img src=x>\"{{ 1 }}"), "html"),
              AllOf(Not(HasSubstr("<img")),
                    HasSubstr("&lt;img src=x&gt;&quot;{{ 1 }}")));
  EXPECT_THAT(written(with_level_named("a|b\n# [x](http://y) <i>"), "markdown"),
              HasSubstr(R"(| a\|b \# \[x\](http\://y) \<i\> |)"));
  EXPECT_THAT(
      written(with_level_named("\\input{x}_50%&λ无"), "latex"),
      HasSubstr(
          R"(\textbackslash{}input\{x\}\_50\%\&$\lambda$\ablatechar{无}{65E0} & -1 &)"));
  EXPECT_THAT(written(with_level_named("=1+\"1\""), "csv"),
              HasSubstr("\n\"'=1+\"\"1\"\"\",-1,"));
  EXPECT_THAT(answer_of(with_level_named("\x1b[2J\u009b")),
              AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\u009b"))));
}

TEST(Formats, CsvDefusesEveryStartOfAFormula) {
  for (const std::string text : {"=a", "+a", "-a", "@a", " =a", "\ta", "\ra"}) {
    EXPECT_EQ(csv_text(text), "\"'" + text + "\"");
  }
  EXPECT_EQ(csv_text("a-b"), "a-b");
  EXPECT_EQ(csv_text("a;=b"), "\"a;=b\"");
}

}  // namespace
}  // namespace ablate::reports

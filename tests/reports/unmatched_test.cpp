// Runs with seeds of their own, or with any seeds and holes.

#include <gmock/gmock.h>

#include <cmath>

#include "reports/sections/formats.h"
#include "reports/stats/changes.h"
#include "tests/reports/fixtures/grids.h"

namespace ablate::reports {
namespace {

using fixtures::diverge;
using fixtures::full_grid;
using fixtures::own_seeds;
using fixtures::sampled;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// Noise that is the same everywhere.
double wobble(const reports::Run& run) {
  return std::sin(static_cast<double>(run.id * run.id));
}

std::vector<Axis> three_axes() {
  return {{"method", {"a", "b"}},
          {"size", {"s", "m", "l"}},
          {"data", {"w", "x", "y", "z"}}};
}

double additive(const reports::Run& run) {
  return (2 * run.levels[0]) + run.levels[1] + (0.5 * run.levels[2]);
}

/// 13 of 24 cells.
Results uneven_sample() {
  return sampled(
      full_grid(three_axes(), 1,
                [](reports::Run& run) {
                  run.score = additive(run) + wobble(run);
                  run.validation = additive(run);
                }),
      [](const reports::Run& run) { return (run.id - 1) * 7 % 24 < 13; });
}

/// Method a's scores, and then b's.
Results two_cells(const std::vector<double>& scores) {
  return own_seeds(
      full_grid({{"method", {"a", "b"}}}, static_cast<int>(scores.size() / 2),
                [&](reports::Run& run) { run.score = scores[run.id - 1]; }));
}

Json json_of(const Results& results) {
  return Json::parse(format_named("json").write({analyse(results)}, {}));
}

Estimate first_estimate(const Results& results) {
  return analyse(results).contrasts.at(0).estimate;
}

TEST(Repeats, EachSideHasItsOwnVarianceAndEitherMayHaveItAll) {
  const Contrast contrast =
      analyse(two_cells({1, 2, 3, 10, 14, 18})).contrasts[0];
  const Estimate& estimate = contrast.estimate;
  EXPECT_NEAR(*estimate.delta, 12, 1e-12);
  EXPECT_NEAR(*estimate.noise.seed_variance, 17.0 / 3, 1e-12);
  EXPECT_NEAR(*estimate.low, 12 - (4.302652730 * std::sqrt(17.0 / 3)), 1e-7);
  EXPECT_EQ(estimate.pairs, std::nullopt);
  EXPECT_EQ(estimate.runs, 6);
  EXPECT_FALSE(contrast.provisional);
}

TEST(Repeats, ARareBadRunLengthensTheIntervalOnItsSide) {
  const Estimate estimate = first_estimate(two_cells({0, 0, 0, 0, 9, 9, 9, 5}));
  // The variance is 1, and the skewness (3 − 27) / 12^1.5.
  const double shift = 24 / std::pow(12, 1.5) * ((2 * 3.841458821) + 1) / 6;
  EXPECT_NEAR(*estimate.high, 8 + 3.182446305, 1e-7);
  EXPECT_NEAR(*estimate.low, 8 - 3.182446305 - shift, 1e-7);
  EXPECT_NEAR(estimate.noise.p_value(8 - *estimate.low), 0.05, 1e-7);
}

TEST(Repeats, SeedsThatAreSharedGiveTheMatchedInterval) {
  Results results = full_grid(three_axes(), 4, [](reports::Run& run) {
    run.score = additive(run) + wobble(run) +
                static_cast<double>(run.seed * (9 + run.levels[0]));
  });
  const Estimate matched = first_estimate(results);
  results.design.kind = Design::Kind::kRepeats;
  const Estimate clustered = first_estimate(results);
  EXPECT_NEAR(*clustered.delta, *matched.delta, 1e-9);
  EXPECT_NEAR(clustered.noise.half_width(0.95), matched.noise.half_width(0.95),
              1e-9);
}

TEST(Repeats, CellsWithSeveralRunsSpeakForOneWithout) {
  Results results =
      own_seeds(full_grid({{"method", {"a", "b"}}, {"size", {"s", "m", "l"}}},
                          2, [](reports::Run& run) {
                            run.score = (50.0 * run.levels[0] * run.levels[1]) +
                                        static_cast<double>(run.seed);
                          }));
  results.runs.pop_back();
  // Each run has a variance of a half; five cells have two, and one has one.
  EXPECT_NEAR(*first_estimate(results).noise.seed_variance, 0.5 * 3.5 / 9,
              1e-12);
}

TEST(Repeats, AnUntunedModelAddsNoNoiseAndJoinsNoClusters) {
  Results results = two_cells({5, 5, 5, 10, 14, 18});
  for (size_t i = 0; i < 3; ++i) results.runs[i].jobs = {1};
  const Contrast contrast = analyse(results).contrasts[0];
  EXPECT_NEAR(*contrast.estimate.noise.seed_variance, 16.0 / 3, 1e-12);
  EXPECT_FALSE(contrast.provisional);
}

TEST(Repeats, OneRunOfEachOfTwoCellsSaysNothingOfSeeds) {
  const Contrast contrast = analyse(two_cells({1, 9})).contrasts[0];
  EXPECT_EQ(contrast.estimate.delta, 8);
  EXPECT_EQ(contrast.estimate.low, std::nullopt);
  EXPECT_TRUE(contrast.provisional);
}

TEST(Repeats, ALevelDoesNotLeadByLosingItsWeakCell) {
  const Analysis analysis = analyse(own_seeds(
      full_grid({{"method", {"b", "a"}}, {"model", {"strong", "weak"}}}, 3,
                [](reports::Run& run) {
                  const double scores[2][2] = {{79, 0}, {80, 60}};
                  run.score = scores[run.levels[0]][run.levels[1]];
                  if (run.score == 0) diverge(run);
                })));
  EXPECT_EQ(analysis.contrasts[0].estimate.delta, 1);
  EXPECT_EQ(analysis.contrasts[0].omissions.missing.size(), 1);
}

TEST(Repeats, ALevelDoesNotWinByLosingItsWeakSeeds) {
  for (const bool maximise : {true, false}) {
    Results results = own_seeds(
        full_grid({{"method", {"a", "b"}}}, 200, [&](reports::Run& run) {
          run.score = wobble(run);
          if (run.levels[0] == 1 && (maximise ? 1 : -1) * wobble(run) < -0.7)
            diverge(run);
        }));
    results.maximise = maximise;
    const Contrast contrast = analyse(results).contrasts[0];
    EXPECT_GT(std::abs(*contrast.estimate.delta),
              contrast.estimate.noise.half_width(0.95));
    EXPECT_LT(*contrast.estimate.low, 0);
    EXPECT_GT(*contrast.estimate.high, 0);
    EXPECT_EQ(contrast.verdict, Verdict::kInconclusive);
  }
}

// Both lose a quarter of their seeds, but only b's would have been bad.
TEST(Repeats, EqualLossesOfSeedsAreNotTakenToCancel) {
  const Estimate estimate = first_estimate(
      own_seeds(full_grid({{"method", {"a", "b"}}}, 200, [](reports::Run& run) {
        run.score = wobble(run);
        if (run.levels[0] == 1 ? wobble(run) < -0.7 : run.id % 4 == 0)
          diverge(run);
      })));
  EXPECT_GT(*estimate.delta, estimate.noise.half_width(0.95));
  EXPECT_LT(*estimate.low, 0);
}

TEST(Budget, AFewNoisyCellsLeaveFewDegreesOfFreedom) {
  const auto freedom_with = [](double outlier) {
    std::vector<Axis> axes = three_axes();
    axes[2].levels = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    axes.push_back({"norm", {"layer", "rms"}});
    const Results results =
        own_seeds(full_grid(axes, 1, [&](reports::Run& run) {
          run.score = additive(run) + wobble(run) + (run.id == 7 ? outlier : 0);
        }));
    return *first_estimate(results).noise.seed_freedom;
  };
  EXPECT_GT(freedom_with(0), 15);
  EXPECT_LT(freedom_with(-100), 4);
}

TEST(Repeats, AnIntervalOfSharesEndsWhereTheirDifferenceMust) {
  Results results = two_cells({0.1, 0.5, 0.4, 0.9});
  results.metric = "accuracy";
  EXPECT_EQ(first_estimate(results).low, -1);
  EXPECT_EQ(first_estimate(results).high, 1);
  results.metric = "reward";
  EXPECT_GT(first_estimate(results).high, 1);
}

// The figures are those of statsmodels' OLS with HC2 errors, and of CR2 by its
// definition in NumPy.
TEST(Budget, IsLeastSquaresWithErrorsThatRespectSharedSeeds) {
  Results results = uneven_sample();
  const Estimate alone = first_estimate(results);
  EXPECT_NEAR(*alone.delta, 1.928412920142, 1e-9);
  EXPECT_NEAR(*alone.noise.seed_variance, 0.416630417184, 1e-9);
  for (reports::Run& run : results.runs) run.seed = run.id % 5;
  const Estimate shared = first_estimate(results);
  EXPECT_NEAR(*shared.noise.seed_variance, 0.566441320696, 1e-9);
  EXPECT_LE(*shared.noise.seed_freedom, 4);
}

TEST(Budget, AnEffectThatTheRunsCannotSeparateIsNotEstimated) {
  const Results results = sampled(
      full_grid(
          {{"method", {"a", "b"}},
           {"size", {"s", "l"}},
           {"data", {"v", "w", "x", "y", "z"}}},
          1,
          [](reports::Run& run) { run.score = additive(run) + wobble(run); }),
      [](const reports::Run& run) { return run.levels[0] == run.levels[1]; });
  const Json report = json_of(results);
  for (const Json& contrast : report["contrasts"]) {
    const bool separable = contrast["axis"] == "data";
    EXPECT_EQ(contrast["inseparable"], !separable);
    EXPECT_EQ(contrast["delta"].is_number(), separable);
    EXPECT_TRUE(contrast["pairs"].is_null());
  }
  EXPECT_THAT(report["answer"][0]["sentences"][0].get<std::string>(),
              HasSubstr("b and a cannot be compared yet"));
  EXPECT_THAT(report["next"][0].get<std::string>(), HasSubstr("budget: 20"));
}

TEST(Budget, AStoppedStudyHasTheAnswerOfItsRunsSoFar) {
  Results results = own_seeds(full_grid(three_axes(), 1, [](reports::Run& run) {
    run.score = additive(run) + wobble(run);
    if ((run.id - 1) * 7 % 24 < 13) return;
    diverge(run);
    run.state = run.id % 2 == 0 ? "queued" : "cancelled";
  }));
  const Contrast contrast = analyse(results).contrasts[0];
  EXPECT_NEAR(*contrast.estimate.low, *first_estimate(uneven_sample()).low,
              1e-9);
  EXPECT_TRUE(contrast.provisional);
}

/// Three quarters of 60 cells.
Results wide_sample(const std::function<void(reports::Run&)>& finish) {
  std::vector<Axis> axes = three_axes();
  axes[2].levels = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
  return sampled(full_grid(axes, 1, finish), [](const reports::Run& run) {
    return (run.levels[0] + run.levels[1] + run.levels[2]) % 4 != 0;
  });
}

TEST(Budget, NoEstimateStandsInForCellsWhoseLikeAllDiverged) {
  const Analysis analysis = analyse(wide_sample([](reports::Run& run) {
    run.score = run.levels[1] == 0 ? 10 : 80 + run.levels[0];
    if (run.levels[0] == 1 && run.levels[1] == 0) diverge(run);
  }));
  const Contrast& contrast = analysis.contrasts[0];
  EXPECT_NEAR(*contrast.estimate.delta, 1, 1e-9);
  EXPECT_EQ(contrast.omissions.missing.size(), 10);
  EXPECT_EQ(contrast.omissions.missing[3].reason,
            "method=b (not run, but no run with method=b, size=s finished)");
  EXPECT_EQ(contrast.estimate.noise.overstated, 0);
}

/// Three runs of each cell, but `runs` in all for the last size.
Results with_a_new_size(int runs) {
  std::vector<Axis> axes = three_axes();
  axes[1].levels = {"s", "m", "l", "xl", "xxl", "huge", "vast", "top", "new"};
  axes[2].levels = {"u", "v", "w", "x"};
  axes.push_back({"norm", {"layer", "rms"}});
  return sampled(
      full_grid(axes, 3,
                [](reports::Run& run) {
                  run.score = additive(run) + (0.1 * wobble(run));
                }),
      [&](const reports::Run& run) { return run.levels[1] < 8 || runs-- > 0; });
}

TEST(Budget, ANewLevelIsLeftOutUntilItCanBeEstimated) {
  for (const int runs : {0, 2}) {
    const Json report = json_of(with_a_new_size(runs));
    const Json& method = report["contrasts"][0];
    EXPECT_EQ(method["verdict"], "better");
    EXPECT_NEAR(method["delta"].get<double>(), 2, 0.02);
    EXPECT_EQ(method["pairs_missing"], 0);
    EXPECT_THAT(report["answer"][0].dump(),
                HasSubstr("Left out, with too few results so far: size=new."));
    EXPECT_THAT(report["next"][0].get<std::string>(),
                AllOf(HasSubstr("its share is 48"), HasSubstr("budget: 432")));
  }
}

TEST(Repeats, SeedsThatChangeNothingAreSuspect) {
  EXPECT_THAT(json_of(two_cells({1, 1, 1, 3, 3, 3}))["answer"].dump(),
              HasSubstr("may never have seen its seed"));
}

TEST(Repeats, AWideIntervalAboutZeroGetsAdviceToNarrowIt) {
  EXPECT_THAT(
      json_of(two_cells({1, 2, 3, 2, 3, 1}))["next"][0].get<std::string>(),
      AllOf(HasSubstr("allows a difference of up to 3.5"),
            HasSubstr("would show whether it is within ±1.7")));
}

TEST(Budget, ModelsWhoseTokenizersDifferAreNotCompared) {
  const Analysis analysis = analyse(wide_sample([](reports::Run& run) {
    run.score = additive(run);
    run.tokenization = run.levels[1] == 2 ? 7 : 0;
  }));
  EXPECT_NEAR(*analysis.contrasts[0].estimate.delta, 2, 1e-9);
  EXPECT_NEAR(*analysis.contrasts[1].estimate.delta, 1, 1e-9);
  EXPECT_EQ(analysis.contrasts[2].estimate.delta, std::nullopt);
  EXPECT_EQ(analysis.contrasts[2].omissions.incomparable, 20);
}

TEST(Budget, ARunThatLacksATaskCountsOnlyForTheOther) {
  const Analysis analysis = analyse(wide_sample([](reports::Run& run) {
    run.tasks = {{"easy", 90 + additive(run)}, {"hard", 3 * additive(run)}};
    run.score = 45 + (2 * additive(run));
    if (run.id != 32) return;
    run.tasks.pop_back();
    run.score = run.tasks[0].score;
  }));
  const Contrast& contrast = analysis.contrasts[0];
  EXPECT_NEAR(*contrast.estimate.delta, 4, 1e-9);
  EXPECT_EQ(contrast.omissions.other_tasks, 1);
  EXPECT_NEAR(*contrast.tasks[0].delta, 2, 1e-9);
  EXPECT_NEAR(*contrast.tasks[1].delta, 6, 1e-9);
}

TEST(Budget, FindsAnInteractionFromPartOfTheGrid) {
  const Analysis analysis = analyse(wide_sample([](reports::Run& run) {
    run.score = additive(run) + (0.01 * wobble(run)) +
                (run.levels[0] == 1 && run.levels[1] == 2 ? 5 : 0);
  }));
  for (const Interaction& found : analysis.interactions) {
    const bool planted =
        found.condition.axis == 1 && found.condition.level == 2;
    EXPECT_EQ(found.holds(), planted);
    EXPECT_TRUE(!planted || std::abs(*found.estimate.delta - 5) < 0.05);
  }
}

TEST(Budget, AveragesOverAnAxisThatOnlyOneSideHas) {
  Results results = full_grid(three_axes(), 1, [](reports::Run& run) {
    run.score = run.levels[2] + (run.levels[0] * (2 + (3 * run.levels[1])));
  });
  std::erase_if(results.runs, [](const reports::Run& run) {
    return run.levels[0] == 0 && run.levels[1] > 0;
  });
  for (reports::Run& run : results.runs) {
    if (run.levels[0] == 0) run.levels[1] = kNoLevel;
  }
  const Analysis analysis = analyse(sampled(
      results, [](const reports::Run& run) { return run.id % 5 != 3; }));
  EXPECT_NEAR(*analysis.contrasts[0].estimate.delta, 5, 1e-9);
  EXPECT_NEAR(*analysis.contrasts[1].estimate.delta, 3, 1e-9);
}

TEST(Budget, ComparesTunedWinnersAndShowsAnUnrunSettingOnce) {
  std::vector<Axis> axes = three_axes();
  axes.push_back({"lr", {1, 2}, Role::kTuned});
  const Analysis analysis = analyse(sampled(
      full_grid(axes, 1,
                [](reports::Run& run) {
                  run.selected = run.levels[3] == run.levels[0];
                  run.score = run.selected ? additive(run) : 99;
                  run.validation = run.selected ? 1 : 0;
                }),
      [](const reports::Run& run) { return (run.id - 1) / 2 * 7 % 24 < 13; }));
  EXPECT_NEAR(*analysis.contrasts[0].estimate.delta, 2, 1e-9);
  EXPECT_EQ(std::ranges::count(analysis.cells, kNotRun, &Cell::state), 11);
}

TEST(Budget, TheReportSaysWhatRan) {
  const Json report = json_of(uneven_sample());
  EXPECT_EQ(report["design"]["cells"], 24);
  EXPECT_EQ(report["design"]["cells_run"], 13);
  EXPECT_EQ(report["cells"][2]["state"], "not_run");
  EXPECT_EQ(report["recommended"][0]["n"], 1);
  EXPECT_EQ(report["promising"][0],
            (Json{{"method", "b"}, {"size", "l"}, {"data", "z"}}));
  EXPECT_THAT(report["answer"].back()["sentences"][1].get<std::string>(),
              HasSubstr("method=b, size=l, data=z, which did not run"));
  EXPECT_THAT(report["methods"].get<std::string>(),
              AllOf(HasSubstr("sample of 13 of 24 configurations in 13 runs "
                              "(each with a seed of its own)"),
                    HasSubstr("least-squares fit of the main effects"),
                    Not(HasSubstr("jackknife"))));
}

TEST(Budget, AVeryLargeGridShowsOnlyTheCellsThatRan) {
  std::vector<Axis> axes(6, {"axis", {0, 1, 2, 3}});
  const Analysis analysis = analyse(sampled(
      full_grid(axes, 1, [](reports::Run& run) { run.score = additive(run); }),
      [](const reports::Run& run) { return wobble(run) > 0.997; }));
  EXPECT_EQ(analysis.cells.size(), analysis.results->runs.size());
  EXPECT_NEAR(*analysis.contrasts[0].estimate.delta, 2, 1e-9);
}

TEST(Budget, ListsTheExamplesThatALevelFixed) {
  const auto set = fixtures::numbered_examples(3);
  const Analysis analysis = analyse(wide_sample([&](reports::Run& run) {
    const int level = run.levels[0];
    fixtures::score_tuples(run, set,
                           {{1, 0, 0}, {1, 1 - level, 0}, {1, level, 0}});
  }));
  const Changes changes = changed_examples(analysis, 0, 0, 5);
  EXPECT_EQ(changes.fixed.at(0).example, "doc1");
  EXPECT_NEAR(changes.fixed[0].gain, 1, 1e-9);
  EXPECT_EQ(changes.broken.at(0).example, "doc2");
  EXPECT_EQ(changes.total_fixed + changes.total_broken, 2);
}

TEST(Looks, AllLaterOnesTogetherAddOnePoint) {
  double spent = 0;
  for (size_t look = 1; look <= 10000; ++look)
    spent += kSignificance / look_penalty(look);
  EXPECT_NEAR(spent, 0.06, 2e-6);
  EXPECT_LT(spent, 0.06);
}

TEST(Looks, ASecondOneNeedsMoreEvidenceAndSaysSo) {
  Results results = two_cells({1, 2, 3, 10, 14, 18});
  const Json first = json_of(results);
  results.design.earlier_looks = {4};
  const Json second = json_of(results);
  EXPECT_EQ(first["contrasts"][0]["verdict"], "better");
  EXPECT_EQ(second["contrasts"][0]["verdict"], "inconclusive");
  EXPECT_NEAR(second["contrasts"][0]["p_adjusted"].get<double>(),
              10 * first["contrasts"][0]["p_adjusted"].get<double>(), 1e-12);
  EXPECT_LT(second["contrasts"][0]["low"], 0);
  EXPECT_THAT(second["caveats"].dump(), HasSubstr("this is look 2"));
  EXPECT_THAT(second["methods"].get<std::string>(), HasSubstr("level of 0.5%"));
}

TEST(Looks, AdviceNamesABudgetThatPaysForTheNext) {
  Results results = two_cells({1, 2, 3, 2, 3, 4});
  // At SD 1, a difference of 1 takes 16 runs a side at 5%, and 27 at 0.5%; a
  // few more, with one side's degrees of freedom.
  EXPECT_THAT(json_of(results)["next"][0].get<std::string>(),
              ::testing::ContainsRegex(R"(\(repeats: 3[0-5]\))"));
  results.design.kind = Design::Kind::kBudget;
  EXPECT_THAT(json_of(results)["next"][0].get<std::string>(),
              ::testing::ContainsRegex(R"(\(budget: (6[0-9]|70)\))"));
}

}  // namespace
}  // namespace ablate::reports

// Answers that a lost run, a missing task or an unused level cannot bend.

#include "tests/e2e/shell_study.h"
#include "tests/model_zoo/tiny_models.h"

namespace ablate::testing {
namespace {

class Answers : public ShellStudy {
 protected:
  /// Returns what `run` printed, however it ended.
  std::string run() const { return ablate({"run", "s.yaml"}).output; }

  Json report() const {
    return Json::parse(must({"report", "s", "--format", "json"}));
  }

  /// At lr=1, a scores about 0.80 and b about 0.85; at lr=9 both score 0.55.
  /// `first` may end a run early, unless the mark "mended" is set.
  void tuned_study(const std::string& first) const {
    trainer("lr=$3\n[ -e .marks/mended ] || case $level-$lr-$seed in " + first +
            R"( esac
      case $level-$lr in
        a-1) f1=0.80$seed ;; b-1) f1=0.85$((seed * 2)) ;; *) f1=0.55$seed ;;
      esac
      score $f1 validation; score $f1)");
    write("s.yaml", R"(
      command: [sh, train.sh, '{level}', '{seed}', '{lr}']
      metric: f1
      seeds: [1, 2, 3]
      axes: {level: [a, b], lr: [9, 1]}
      tune: [lr])");
  }

  Json chosen_rates(const std::string& level) const {
    return column(fmt::format(
        "SELECT DISTINCT lr FROM study.s WHERE selected AND level = '{}'",
        level));
  }
};

TEST_F(Answers, EveryFormStatesTheDirection) {
  trainer("score 0.$level$seed");
  study("[1, 2]", "goal: min");
  EXPECT_THAT(run(), HasSubstr("lower F1 is better"));
  for (const char* format : {"html", "markdown", "latex"}) {
    EXPECT_THAT(must({"report", "s", "--format", format}),
                HasSubstr("lower F1 is better"))
        << format;
  }
  const Json found = report();
  EXPECT_EQ(found["direction"], "lower F1 is better");
  EXPECT_THAT(display(found["methods"]), HasSubstr("lower F1 is better"));
}

TEST_F(Answers, OneFailedSeedDoesNotDecideTuning) {
  tuned_study("b-1-2) echo 'No space left on device'; exit 1 ;;");
  EXPECT_THAT(run(), HasSubstr("ablate retry s"));
  EXPECT_EQ(chosen_rates("b"), "[1]"_j);
  Json found = report();
  EXPECT_NEAR(found["contrasts"][0]["delta"], 0.052, 1e-9);
  EXPECT_EQ(found["contrasts"][0]["provisional"], true);
  EXPECT_EQ(found["recommended"][0]["levels"], R"({"level": "b", "lr": 1})"_j);

  set_mark("mended");
  must({"retry", "s"});
  EXPECT_THAT(run(), Not(HasSubstr("retry")));
  found = report();
  EXPECT_EQ(found["contrasts"][0]["verdict"], "better");
  EXPECT_EQ(found["contrasts"][0]["provisional"], false);
}

TEST_F(Answers, AFailureOfALosingRateStillMakesTheVerdictProvisional) {
  tuned_study("b-9-2) exit 1 ;;");
  run();
  const Json contrast = report()["contrasts"][0];
  EXPECT_EQ(contrast["seeds"], 3);
  EXPECT_EQ(contrast["awaited_runs"], 1);
  EXPECT_EQ(contrast["provisional"], true);
}

TEST_F(Answers, NothingIsChosenWhileARateHasNoResult) {
  tuned_study("b-1-*) exit 1 ;;");
  EXPECT_THAT(run(),
              HasSubstr("level=b, lr=1 has no result and may be the best"));
  EXPECT_THAT(chosen_rates("b"), IsEmpty());
  EXPECT_EQ(chosen_rates("a"), "[1]"_j);
  const Json found = report();
  EXPECT_EQ(found["contrasts"][0]["delta"], nullptr);
  EXPECT_THAT(found["recommended"], IsEmpty());
}

TEST_F(Answers, DivergenceDoesCountAgainstARate) {
  tuned_study(R"(b-1-2) emit '{"diverged": "overflow"}'; exit ;;)");
  EXPECT_THAT(run(), Not(HasSubstr("retry")));
  EXPECT_EQ(chosen_rates("b"), "[9]"_j);
  EXPECT_EQ(report()["contrasts"][0]["provisional"], false);
}

TEST_F(Answers, LackOfMemoryCountsOnlyOnEverySeed) {
  tuned_study("a-1-2 | b-1-*) echo 'CUDA out of memory'; exit 1 ;;");
  EXPECT_THAT(run(),
              AllOf(HasSubstr("1 run ran out of memory. That says nothing"),
                    HasSubstr("comparison: (level=b, lr=1).")));
  EXPECT_EQ(chosen_rates("a"), "[1]"_j);
  EXPECT_EQ(chosen_rates("b"), "[9]"_j);
}

// Seed 1 is easy for all. By plain means b would win for having lost seed 2,
// and on the seeds that all finished, for c's having lost seed 3.
TEST_F(Answers, TuningAndTheRecommendationCompareOnSharedSeedsAlike) {
  trainer(R"(case $level-$seed in
      a-1) f1=0.90 ;; a-2) f1=0.10 ;; a-3) f1=0.60 ;;
      b-1) f1=0.91 ;; b-3) f1=0.50 ;;
      c-1 | c-2) f1=0.05 ;; *) exit 1 ;;
    esac
    score $f1 validation; score $f1)");
  study("[c, b, a]", "seeds: [1, 2, 3]");
  EXPECT_THAT(run(), HasSubstr("This is provisional, with 2 runs"));
  EXPECT_EQ(report()["recommended"][0]["levels"]["level"], "a");
  study("[c, b, a]", "seeds: [1, 2, 3]\ntune: [level]");
  run();
  EXPECT_EQ(column("SELECT DISTINCT level FROM study.s WHERE selected"),
            R"(["a"])"_j);
}

TEST_F(Answers, RunsScoredOnDifferentTasksAreNotCompared) {
  trainer(R"(for split in validation test; do
      if [ $level = a ]; then
        score 0.90$seed $split '"task": "easy"'; score 0.30 $split '"task": "hard"'
      else
        score 0.85$seed $split '"task": "easy"'
      fi
    done)");
  study("[a, b]", "seeds: [1, 2, 3]");
  EXPECT_THAT(
      run(),
      HasSubstr(
          "b and a cannot be compared: they were scored on different tasks."));
  const Json found = report();
  EXPECT_EQ(found["contrasts"][0]["pairs"], 0);
  EXPECT_NEAR(found["contrasts"][0]["tasks"]["easy"]["delta"], -0.05, 1e-9);
  EXPECT_THAT(found["recommended"], IsEmpty());
  study("[a, b]", "seeds: [1, 2, 3]\ntune: [level]");
  run();
  EXPECT_EQ(value("SELECT count(*) FROM study.s WHERE selected"), 0);
}

TEST_F(Answers, PerplexitiesOfDifferentTokensAreNotTunedAgainstEachOther) {
  trainer(R"(emit "{\"facts\": {\"tokenization\": \"$((level / 5))\"}}"
    emit "{\"split\": \"validation\", \"scores\": {\"perplexity\": $level}}")");
  const auto chosen = [&](const std::string& levels) {
    write("s.yaml",
          "{command: [sh, train.sh, '{level}'], metric: perplexity, tune: "
          "[level], axes: {level: " +
              levels + "}}");
    run();
    return column("SELECT level FROM study.s WHERE selected");
  };
  EXPECT_EQ(chosen("[3, 2]"), "[2]"_j);
  EXPECT_THAT(chosen("[3, 2, 7]"), IsEmpty());
}

TEST_F(Answers, ASeedThatLacksATaskIsLeftOutOfItsCellAndItsPair) {
  trainer(R"(score 0.9 test '"task": "easy"'
    [ $level-$seed = 4-2 ] || score 0.$level test '"task": "hard"')");
  study("[2, 4]", "seeds: [1, 2, 3]");
  run();
  const Json found = report();
  EXPECT_NEAR(found["cells"][1]["mean"], 0.65, 1e-9);
  EXPECT_EQ(found["cells"][1]["cause"], "1 scored on other tasks");
  EXPECT_NEAR(found["contrasts"][0]["delta"], 0.1, 1e-9);
  EXPECT_EQ(found["contrasts"][0]["seeds"], 2);
}

TEST_F(Answers, TheCausesOfMissingPairsAreKeptApart) {
  trainer(R"(if [ $level-$3 = full-small ]; then emit '{"diverged": "overflow"}'
    else score 0.${#3}$seed; fi)");
  write("s.yaml", R"(
    command: [sh, train.sh, '{level}', '{seed}', '{model}']
    metric: f1
    seeds: [1, 2, 3]
    axes: {level: [lora, full], model: [small, base, large]}
    exclude: [{level: full, model: large}])");
  EXPECT_THAT(
      run(),
      AllOf(HasSubstr(
                "Runs that diverged: 3 of 6 with full, all with model=small."),
            HasSubstr("Missing pairs: 1 with level=full, model=small "
                      "(diverged); 1 with "
                      "level=full, model=large (excluded).")));
}

TEST_F(Answers, RunsThatReportDifferentVersionsAreNamed) {
  trainer(
      R"(emit "{\"facts\": {\"scorer_version\": \"$SCORER\", \"torch\": \"2.$SCORER\", \"conversion_rate\": \"0.$level\"}}"
    score 0.$level)");
  environment["SCORER"] = "1";
  study("[1, 2]");
  EXPECT_THAT(run(), Not(HasSubstr("Warning")));
  environment["SCORER"] = "2";
  study("[1, 2, 3]");
  EXPECT_THAT(run(),
              AllOf(HasSubstr("scorer_version: 2 (run 3) and 1 (runs 1, 2)"),
                    HasSubstr("“ablate redo 1 2”")));
  EXPECT_EQ(report()["version_conflicts"][1], R"({"fact": "torch", "values": [
    {"value": "2.2", "runs": [3]}, {"value": "2.1", "runs": [1, 2]}]})"_j);
}

TEST_F(Answers, LevelsMayReadDifferentFiles) {
  trainer("score \"$(cat \"$level\")\"");
  write("a.txt", "0.1");
  write("b.txt", "0.2");
  study("[a.txt, b.txt]");
  EXPECT_THAT(run(), AllOf(HasSubstr("+10.0 F1"), Not(HasSubstr("Warning"))));
}

TEST_F(Answers, ADifferenceThatIsTheSameForEverySeedIsDescribed) {
  trainer("score 0.$level$seed");
  study("[7, 5]", "seeds: [1, 2, 3]");
  EXPECT_THAT(
      run(),
      AllOf(HasSubstr(
                "level=5 scored 20.0 F1 below level=7 on each of the 3 seeds"),
            Not(HasSubstr("inconclusive"))));
  EXPECT_EQ(report()["contrasts"][0]["same_for_every_seed"], true);
}

TEST_F(Answers, LevelsWithIdenticalResultsAreNamedAndNotEquivalent) {
  // Level c has the same score, from other examples.
  trainer(R"(for n in 1 2 3 4; do
      [ $level = c ] && right=$((n > 4 - seed)) || right=$((n <= seed))
      emit "{\"split\": \"test\", \"example\": $n, \"counts\": {\"tp\": $right, \"fn\": $((1 - right))}}"
    done)");
  study("[a, b, c]", "seeds: [1, 2, 3]\nmargin: 0.01");
  EXPECT_THAT(
      run(),
      HasSubstr("b and a gave identical results on every seed and example"));
  const Json found = report();
  EXPECT_EQ(found["identical_levels"],
            R"([{"axis": "level", "levels": ["a", "b"]}])"_j);
  EXPECT_EQ(found["contrasts"][0]["verdict"], "inconclusive");
  EXPECT_EQ(found["contrasts"][1]["identical_results"], false);
}

TEST_F(Answers, IdenticalLevelsOfATunedAxisAreNamedToo) {
  trainer("score 0.$seed validation; score 0.$seed");
  study("[a, b]", "seeds: [1, 2]\ntune: [level]");
  EXPECT_THAT(run(), HasSubstr("a and b gave identical results on every seed. "
                               "Check that level reaches"));
}

TEST_F(Answers, RepliesAreResampledByDialogue) {
  if (!exists(programs_folder() / "ablate-runner"))
    GTEST_SKIP() << "the runner is not built";
  auto dialogues = Json::array();
  for (const std::string reply : {"rash", "nausea", "Velamine caused rash"}) {
    Json& turns = dialogues.emplace_back();
    for (int turn = 0; turn < 4; ++turn) {
      turns.push_back("patient: fever");
      turns.push_back("doctor: " + reply);
    }
  }
  write("a.json", to_text(dialogues));
  write("s.yaml", fmt::format(R"(
    runner: dialogue
    metric: perplexity
    settings: {{model: "{}", train: a.json, test: a.json, overlap: keep, epochs: 1, max_new_tokens: 2}}
    axes: {{lr: [0.001, 0.02]}})",
                              tiny_model("bart").string()));
  must({"run", "s.yaml"});
  EXPECT_EQ(value("SELECT count(DISTINCT example) FROM ablate.examples WHERE "
                  "split = 'test'"),
            12);
  const Json found = report();
  EXPECT_EQ(found["contrasts"][0]["examples"], 3);
  EXPECT_THAT(display(found["methods"]),
              HasSubstr("a bootstrap over the 3 test dialogues"));
}

}  // namespace
}  // namespace ablate::testing

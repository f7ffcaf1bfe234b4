#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

/// The training leaves its level in $ABLATE_DIR and its seed in the project.
constexpr auto kLeavesAModel = R"sh(
echo "$level" > "$ABLATE_DIR/level"
mkdir -p out && echo "$seed" > out/seed
)sh";
constexpr auto kScoresTheModel =
    R"sh(score "0.$(cat "$ABLATE_DIR/level")$(cat out/seed)")sh";
constexpr auto kEvaluate = "evaluate: [sh, score.sh, '{level}', '{seed}']\n";

class Evaluate : public ShellStudy {
 protected:
  Evaluate() {
    trainer(kLeavesAModel);
    scorer(kScoresTheModel);
  }

  void scorer(const std::string& body) const {
    auto steps = read_file(source_folder() / "tests/e2e/trainer_steps.sh");
    steps.resize(steps.rfind("mark started"));
    write("score.sh", steps + "mark scored\n" + body + '\n');
  }

  /// What `run` says as it works.
  std::string run(std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"run", "s.yaml"});
    const auto finished = ablate(options);
    EXPECT_TRUE(finished.exit.succeeded())
        << finished.errors << finished.output;
    return finished.errors;
  }

  std::pair<int, int> trainings_and_evaluations() const {
    return {marks().size(), marks("scored").size()};
  }

  Json scores(const std::string& name = "test_f1") const {
    return column(fmt::format("SELECT {} FROM study.s ORDER BY run_id", name));
  }
};

TEST_F(Evaluate, ScoresWhatWasTrainedAndChangesToItTrainNothing) {
  study("[1, 2]", std::string(kEvaluate) + "seeds: [3]");
  run();
  EXPECT_EQ(scores(), "[0.13, 0.23]"_j);
  EXPECT_THAT(run(), HasSubstr("0 to run"));

  write("data/extra", "0.9");
  scorer(std::string(kScoresTheModel) + R"sh(
emit "{\"split\": \"test\", \"scores\": {\"mcc\": $(cat data/extra)}}")sh");
  EXPECT_THAT(run(), HasSubstr("2 runs will be scored anew, on the same "
                               "training: score.sh changed"));
  EXPECT_EQ(scores("test_mcc"), "[0.9, 0.9]"_j);
  write("data/extra", "0.8");
  EXPECT_THAT(run(), HasSubstr("data/extra changed"));
  EXPECT_EQ(scores("test_mcc"), "[0.8, 0.8]"_j);
  EXPECT_EQ(trainings_and_evaluations(), std::pair(2, 6));

  // The earlier evaluations are stored, and a new primary metric needs no work.
  write("data/extra", "0.9");
  EXPECT_THAT(run({"--set", "metric=mcc"}), HasSubstr("0 to run"));
  EXPECT_EQ(scores("test_mcc"), "[0.9, 0.9]"_j);
  EXPECT_THAT(must({"history", "s"}), HasSubstr("2 runs scored anew"));

  trainer(std::string(kLeavesAModel) + "echo 7 > out/seed");
  run();
  EXPECT_EQ(scores(), "[0.17, 0.27]"_j);
  EXPECT_EQ(trainings_and_evaluations(), std::pair(4, 8));
  must({"gc", "--superseded", "--yes"});
  must({"redo", "1"});
  must({"worker", "--until-idle"});
  EXPECT_EQ(scores(), "[0.17, 0.27]"_j);
  EXPECT_EQ(trainings_and_evaluations(), std::pair(5, 9));
}

TEST_F(Evaluate, AddedToAFinishedStudyItReplacesOnlyTheScoresThatItGives) {
  trainer(std::string(kLeavesAModel) + R"sh(
score 0.4 validation
emit '{"split": "test", "example": 1, "counts": {"tp": 1, "fp": 1, "fn": 1}}')sh");
  scorer(R"sh(for task in a b; do
emit "{\"split\": \"test\", \"task\": \"$task\", \"example\": 1, \"counts\": {\"tp\": 1, \"fp\": 0, \"fn\": 0}}"
done)sh");
  study("[1]");
  run();
  study("[1]", kEvaluate);
  EXPECT_THAT(run(), HasSubstr("'evaluate' is new"));
  EXPECT_EQ(scores(), "[1]"_j);
  EXPECT_EQ(scores("validation_f1"), "[0.4]"_j);
  EXPECT_EQ(column("SELECT task FROM ablate.examples ORDER BY 1"),
            R"(["a", "b"])"_j);

  scorer(R"(emit '{"split": "test", "scores": {"mcc": 0.3}}')");
  run();
  EXPECT_EQ(scores(), "[0.5]"_j);
  EXPECT_EQ(scores("test_mcc"), "[0.3]"_j);

  scorer("score 0.9");
  run();
  study("[1]");
  EXPECT_THAT(run(), HasSubstr("'evaluate' was taken out"));
  EXPECT_EQ(scores(), "[0.5]"_j);
  EXPECT_EQ(marks().size(), 1);
}

TEST_F(Evaluate, OneThatFailsOrGivesNoScoreIsRetriedWithoutTraining) {
  study("[1]", kEvaluate);
  scorer("true");
  EXPECT_THAT(ablate({"run", "s.yaml"}).output, HasSubstr("1 failed"));
  scorer("echo no such model; exit 3");
  EXPECT_THAT(ablate({"run", "s.yaml"}).output, HasSubstr("no such model"));
  scorer(kScoresTheModel);
  must({"retry", "s"});
  must({"worker", "--until-idle"});
  EXPECT_EQ(scores(), "[0.11]"_j);
  EXPECT_EQ(trainings_and_evaluations(), std::pair(1, 3));

  // Without it, the same training gives the run nothing.
  study("[1]");
  EXPECT_THAT(ablate({"run", "s.yaml"}).output, HasSubstr("1 failed"));
  study("[1]", kEvaluate);
  EXPECT_THAT(run(), HasSubstr("0 to run"));
  EXPECT_EQ(scores(), "[0.11]"_j);
}

TEST_F(Evaluate, CannotChangeWhatWasTrained) {
  trainer(std::string(kLeavesAModel) + R"sh(
for name in appended emptied moved removed; do echo old > "out/$name"; done
mkdir "$ABLATE_DIR/best"; ln -s "$ABLATE_DIR/best" "$ABLATE_DIR/latest")sh");
  const auto vandal = std::string(R"sh(set -e
for name in appended emptied moved removed; do [ "$(cat "out/$name")" = old ]; done
[ ! -e "$ABLATE_DIR/latest/result" ]
)sh") + kScoresTheModel +
                      R"sh(
echo new >> out/appended; echo new > out/emptied; rm out/removed
mv out/moved out/there; echo new >> out/there
echo 9 >> "$ABLATE_DIR/level"; echo new > "$ABLATE_DIR/latest/result"
[ "$(cat out/appended)" = "$(printf 'old\nnew')" ])sh";
  study("[1]", kEvaluate);
  for (const char* edit : {"", "\n# again"}) {
    scorer(vandal + edit);
    run();
    EXPECT_EQ(scores(), "[0.11]"_j);
  }
  EXPECT_EQ(trainings_and_evaluations(), std::pair(1, 2));
  EXPECT_EQ(column("SELECT path FROM ablate.files JOIN ablate.attempts USING "
                   "(job_id) WHERE kind = 'evaluate' ORDER BY 1"),
            R"(["saved/best/result", "saved/level", "work/out/appended",
                "work/out/emptied", "work/out/there"])"_j);
  EXPECT_FALSE(exists(path() / "out"));
}

TEST_F(Evaluate, ItsOwnSettingsShareATrainingAndCanBeTuned) {
  trainer(std::string(kLeavesAModel) + R"(! grep -q cut "$ABLATE_JOB")");
  scorer(R"sh(score "0.$((9 - $3))" validation; score "0.$level$3")sh");
  const auto with = [&](const std::string& more) {
    study("[1, 2]",
          "  decode.cut: [3, 4]\ntune: [decode.cut]\n"
          "evaluate:\n  command: [sh, score.sh, '{level}', '{seed}', "
          "'{decode.cut}']\n" +
              more);
  };
  with("");
  EXPECT_THAT(ablate({"run", "s.yaml"}).errors,
              HasSubstr("own_settings: [decode.cut]"));
  with("  own_settings: [decode.cut]\nrepeats: 2");
  run();
  EXPECT_EQ(trainings_and_evaluations(), std::pair(4, 8));
  EXPECT_EQ(
      column("SELECT DISTINCT test_f1 FROM study.s WHERE selected ORDER BY 1"),
      "[0.13, 0.23]"_j);
}

TEST_F(Evaluate, ANewValueOfItsOwnSettingTrainsNothing) {
  study("[1]", kEvaluate);
  run();
  scorer("score $3");
  study("[1]",
        "settings: {set: 0.5}\nevaluate: {command: [sh, score.sh, a, b, "
        "'{set}'], own_settings: set}");
  run();
  EXPECT_THAT(run({"--set", "set=0.6"}), HasSubstr("its settings changed"));
  EXPECT_EQ(scores(), "[0.6]"_j);
  EXPECT_EQ(trainings_and_evaluations(), std::pair(1, 3));
}

TEST_F(Evaluate, ATrainingThatWasKeptIsScoredAnew) {
  study("[1]", kEvaluate);
  run();
  trainer("exit 1");
  run({"--keep"});
  EXPECT_EQ(trainings_and_evaluations(), std::pair(1, 1));
  scorer(std::string(kScoresTheModel) + "5");
  run();
  EXPECT_EQ(scores(), "[0.115]"_j);
  EXPECT_EQ(trainings_and_evaluations(), std::pair(1, 2));
}

TEST_F(Evaluate, HasItsOwnListOfInputsWhereNothingIsObserved) {
  trainer(R"(echo "$level" > "$ABLATE_DIR/level")");
  const std::string scores_and_writes =
      R"sh(score "0.$(cat "$ABLATE_DIR/level")"; echo 9 > "$ABLATE_DIR/level")sh";
  scorer(scores_and_writes);
  study("[1]",
        "isolate: false\ninputs: [train.sh]\n"
        "evaluate: {command: [sh, score.sh], inputs: [score.sh]}");
  run();
  EXPECT_THAT(run(), HasSubstr("0 to run"));
  scorer(scores_and_writes + " # again");
  EXPECT_THAT(run(), HasSubstr("score.sh changed"));
  EXPECT_EQ(scores(), "[0.1]"_j);
  EXPECT_EQ(trainings_and_evaluations(), std::pair(1, 2));
}

TEST_F(Evaluate, OnlyCandidatesThatSurvivePruningAreScored) {
  trainer(std::string(kLeavesAModel) + R"sh(
emit '{"facts": {"total_steps": 9}}'
for step in 1 2 3 4 5 6 7 8 9; do
  score "0.$level$step" validation "\"step\": $step"; point $((step + 1))
  [ "$level" = 4 ] || [ "$step" -lt 3 ] || sleep 20
done)sh");
  study("[1, 2, 3, 4]", std::string(kEvaluate) + "tune: [level]\nprune: true");
  run({"--slots", "2"});
  EXPECT_EQ(states(), R"(["pruned", "pruned", "pruned", "succeeded"])"_j);
  const auto trainings = marks().size();
  scorer("score 0.7");
  run();
  EXPECT_EQ(column("SELECT test_f1 FROM study.s WHERE selected"), "[0.7]"_j);
  EXPECT_THAT(marks("scored"), ElementsAre("4 1", "4 1"));
  EXPECT_EQ(marks().size(), trainings);
}

TEST_F(Evaluate, WhatIsCollectedFromItIsNotTheTrainingsAgain) {
  const auto state = [](const char* log) {
    return fmt::format(R"(echo '{{"log_history": [{}]}}' >)", log);
  };
  trainer("mkdir out;" + state(R"({"step": 5, "loss": 2, "eval_f1": 0.4})") +
          "out/trainer_state.json");
  scorer("mkdir scored;" + state(R"({"step": 5, "test_f1": 0.6})") +
         "scored/trainer_state.json");
  study("[1]", std::string(kEvaluate) + "collect: trainer");
  run();
  EXPECT_EQ(scores("validation_f1"), "[0.4]"_j);
  EXPECT_EQ(scores(), "[0.6]"_j);
  EXPECT_EQ(value("SELECT count(*) FROM ablate.curves WHERE metric = 'loss'"),
            1);
}

TEST_F(Evaluate, MistakesInItAreRefused) {
  for (const auto& [text, message] : std::map<std::string, std::string>{
           {"evaluate: sh score.sh", "'evaluate' must be a list"},
           {"evaluate: []", "'evaluate' is empty"},
           {"evaluate: [sh, scorer.sh]", "there is no "},
           {"evaluate: [sh, score.sh, '{levle}']", "{levle} is not a setting"},
           {"evaluate: {inputs: [score.sh]}", "nothing says what to run"},
           {"evaluate: {command: [sh], own_settings: [level]}",
            "'command' uses level"},
           {"evaluate: {command: [sh], own_settings: [beam]}",
            "'beam' is not a setting"},
           {"evaluate: {command: [sh], inputs: [score.sh]}",
            "the study has no 'inputs'"},
           {"evaluate: [sh]\ninputs: [train.sh]",
            "list the evaluation's too"}}) {
    study("[1]", text);
    const auto refused = ablate({"plan", "s.yaml"});
    EXPECT_EQ(refused.exit.status, 2) << text;
    EXPECT_THAT(refused.errors,
                AllOf(HasSubstr("s.yaml:5:"), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace ablate::testing

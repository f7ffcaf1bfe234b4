#include "tests/e2e/shell_study.h"
#include "tests/model_zoo/tiny_models.h"

namespace ablate::testing {
namespace {

/// Nine steps, each validated. Level 7 is best on validation, then 6, 8 and 5;
/// on the test set, level 1 is. A level that should be stopped at a step stalls
/// there, so that counts of steps do not depend on the machine's speed.
constexpr auto kCandidate = R"sh(
distance=$((level > 7 ? 2 * (level - 7) + 1 : 2 * (7 - level)))
case $level in 7 | 5$PILOT) last=9 ;; 6 | 8) last=3 ;; *) last=1 ;; esac
[ -n "$UNSIZED" ] || emit '{"facts": {"total_steps": 9}}'
validate() { score "0.$((80 - 4 * distance + $1))" validation "\"step\": $1"; point $(($1 + 1)); }
before_the_end() { :; }
stall() {
  for _ in $(seq 400); do
    [ -z "$stop" ] && [ ! -e ".marks/free" ] && [ ! -e ".marks/free-$level" ] || return 0
    sleep 0.05
  done
}
go() {
  step=$(saved_step)
  trap 'stop=1' TERM
  while [ -z "$stop" ] && [ "$step" -lt 9 ]; do
    step=$((step + 1))
    mark step
    [ -z "$RESUMES" ] || echo "$step" >"$ABLATE_DIR/step"
    validate "$step"
    [ "$step" -lt "$last" ] || [ "$step" -eq 9 ] || stall
  done
  trap - TERM
  [ -z "$stop" ] || exit 75
  before_the_end
  score "0.$((99 - level))"
}
)sh";

class Pruning : public ShellStudy {
 protected:
  void candidates(const std::string& before = "",
                  const std::string& after = "") const {
    trainer("PILOT=none\n" + before + kCandidate + after + "\ngo");
  }

  void tuned(const std::string& more = "prune: true",
             const std::string& levels = "[1, 2, 3, 4, 5, 6, 7, 8, 9]",
             const std::string& name = "s") const {
    study(levels, "tune: [level]\n" + more, name);
  }

  Json levels_where(const std::string& condition,
                    const std::string& name = "s") const {
    return column(
        fmt::format("SELECT DISTINCT level FROM study.{} WHERE {} ORDER BY 1",
                    name, condition));
  }

  bool wait_for_pruned(int count) const {
    return wait_for_value(
        "SELECT count(*) FROM ablate.runs WHERE state = 'pruned'", count);
  }

  void expect_winner(int level) const {
    EXPECT_EQ(levels_where("selected"), Json::array({level}));
    EXPECT_EQ(levels_where("selected AND state <> 'succeeded'"), "[]"_j);
  }
};

TEST_F(Pruning, OneWorkerKeepsTheBestOnValidationAndSaysSo) {
  candidates("RESUMES=1");
  tuned("prune: true\nseeds: [1, 2]");
  const auto run = ablate({"run", "s.yaml", "--slots", "1"});
  ASSERT_TRUE(run.exit.succeeded()) << run.errors;
  EXPECT_THAT(run.output,
              AllOf(HasSubstr("2 succeeded, 16 pruned"),
                    Not(HasSubstr("retry")), Not(HasSubstr("logs"))));
  expect_winner(7);
  EXPECT_EQ(marks("step").size(), 2 * (6 + 3 + 3 + 9));
  EXPECT_EQ(levels_where("state = 'pruned' AND run_id IN (SELECT run_id FROM "
                         "ablate.runs WHERE error LIKE '%a third%')"),
            "[6, 8]"_j);
  const auto report = Json::parse(must({"report", "s", "--format", "json"}));
  EXPECT_THAT(report["methods"].get<std::string>(),
              HasSubstr("This stopped 16 of 18 runs."));
  EXPECT_THAT(to_text(report["caveats"]), Not(HasSubstr("without a score")));

  const auto started = marks().size();
  EXPECT_THAT(must({"plan", "s.yaml"}), HasSubstr("2 reused, 16 pruned"));
  must({"retry", "s", "--fresh"});
  must({"run", "s.yaml"});
  EXPECT_EQ(marks().size(), started);
}

TEST_F(Pruning, WithoutTotalStepsOneRunShowsTheLength) {
  candidates("UNSIZED=1 PILOT=");
  tuned();
  must({"submit", "s.yaml"});
  const auto other = start({"worker", "--until-idle", "--slots", "4"});
  must({"run", "s.yaml", "--slots", "4"});
  EXPECT_EQ(lines(".marks/step").at(8), "5 1");
  EXPECT_EQ(levels_where("state = 'succeeded'"), "[5, 7]"_j);
  expect_winner(7);
}

TEST_F(Pruning, ALeaderIsNotPausedWhileItsRivalsAreOnTheirWay) {
  candidates("", R"sh(before_the_end() { wait_for end; }
if [ "$level" = 7 ]; then wait_for lead; else wait_for follow; fi)sh");
  tuned("prune: true", "[6, 7, 8]");
  const auto run = start({"run", "s.yaml", "--slots", "3"});
  ASSERT_TRUE(wait_for_value(
      "SELECT count(*) FROM ablate.runs WHERE state = 'running'", 3));
  set_mark("lead");
  ASSERT_TRUE(wait_for_value(
      "SELECT max(cardinality(merits)) FROM ablate_private.contestant", 2));
  set_mark("follow");
  ASSERT_TRUE(wait_for_pruned(2));
  set_mark("end");
  EXPECT_TRUE(run->wait().exit.succeeded());
  EXPECT_EQ(value("SELECT count(*) FROM ablate.attempts"), 3);
  expect_winner(7);
}

TEST_F(Pruning, ValidationIsJudgedOnAllItsTasksAndExamples) {
  // The first part of each validation would favour the worst level.
  candidates("", R"sh(
example() {
  emit "{\"split\": \"validation\", \"task\": \"$1\", \"step\": $4, \"example\": $2, \"counts\": {\"tp\": $3, \"fp\": 20, \"fn\": 20}}"
}
validate() {
  example a 1 $((20 + distance)) "$1"
  sleep 0.1
  example a 2 $((40 - 2 * distance)) "$1"
  example b 1 $((40 - 2 * distance)) "$1"
  point $(($1 + 1))
})sh");
  tuned();
  must({"run", "s.yaml", "--slots", "3"});
  EXPECT_EQ(levels_where("state = 'succeeded'"), "[7]"_j);
}

TEST_F(Pruning, TheRunnerUpGoesOnIfTheWinnerDivergesOrFails) {
  candidates("", R"sh(
before_the_end() {
  case $level in
    7) wait_for go; touch .marks/free-6; emit '{"diverged": "overflow"}' ;;
    6) touch .marks/free-8; [ -e .marks/mended ] || exit 3 ;;
  esac
}
case $level in 5 | 9) [ ! -e .marks/go ] || last=3 ;; esac)sh");
  tuned();
  const auto run = start({"run", "s.yaml", "--slots", "2"});
  ASSERT_TRUE(wait_for_pruned(8));
  set_mark("go");
  EXPECT_EQ(run->wait().exit.status, 1);
  EXPECT_EQ(levels_where("state = 'succeeded'"), "[8]"_j);
  EXPECT_EQ(levels_where("selected"), "[]"_j);

  set_mark("mended");
  must({"run", "s.yaml"});
  expect_winner(6);

  must({"discard", to_text(value("SELECT run_id FROM study.s WHERE level = 6")),
        "--why", "bad node"});
  expect_winner(8);
}

TEST_F(Pruning, AddedCandidatesAndTurningItOffGoOnFromWhatIsThere) {
  candidates("RESUMES=1",
             R"sh([ -e .marks/added ] || [ "$level" != 6 ] || last=9
[ -e .marks/added ] || [ "$level" != 5 ] || last=3)sh");
  tuned("prune: true", "[1, 2, 5, 6]");
  must({"run", "s.yaml"});
  expect_winner(6);

  set_mark("added");
  tuned("prune: true", "[1, 2, 5, 6, 7]");
  must({"run", "s.yaml"});
  expect_winner(7);

  set_mark("free");
  tuned("prune: false", "[1, 2, 5, 6, 7]");
  must({"run", "s.yaml"});
  EXPECT_EQ(levels_where("state = 'succeeded'"), "[1, 2, 5, 6, 7]"_j);
  EXPECT_EQ(marks("step").size(), 5 * 9);
  EXPECT_THAT(must({"history", "s"}), HasSubstr("pruning is now off"));
  const auto first =
      Json::parse(must({"report", "s", "--at", "1", "--format", "json"}));
  EXPECT_EQ(first["cells"][0]["state"], "pruned");
  EXPECT_EQ(first["cells"][3]["selected"], true);
}

TEST_F(Pruning, AnotherStudysJobGoesOnAndGivesNoLevelAnEdge) {
  // Level 1 starts worst and ends best, which only full tuning could find.
  candidates("", R"sh([ "$level" != 1 ] || last=9
before_the_end() { [ "$level" != 1 ] || { wait_for go; score 0.99 validation '"step": 10'; }; })sh");
  tuned();
  study("[1]", "", "other");
  must({"submit", "other.yaml"});
  must({"submit", "s.yaml"});
  const auto worker = start({"worker", "--until-idle", "--slots", "3"});
  ASSERT_TRUE(wait_for_pruned(8));
  set_mark("go");
  EXPECT_TRUE(worker->wait().exit.succeeded());
  EXPECT_EQ(column("SELECT state FROM ablate.attempts WHERE study = 'other'"),
            R"(["succeeded"])"_j);
  EXPECT_EQ(levels_where("state = 'succeeded'"), "[1, 7]"_j);
  expect_winner(7);
}

TEST_F(Pruning, ACrashOrACancellationLosesNoDecision) {
  candidates("", R"sh(before_the_end() { mark ending; wait_for go; })sh");
  tuned();
  auto run = start({"run", "s.yaml", "--slots", "2"});
  ASSERT_TRUE(wait_for_pruned(8));
  run->signal(SIGKILL);
  run->wait();
  crash_database();
  must({"db", "start"});
  must({"cancel", "s"});
  EXPECT_THAT(must({"status"}), HasSubstr("1 cancelled, 8 pruned"));

  const auto started = marks().size();
  set_mark("go");
  must({"run", "s.yaml"});
  EXPECT_EQ(marks().size(), started + 1);
  expect_winner(7);
}

TEST_F(Pruning, EachLevelHasAContestOfItsOwn) {
  // The slow level is behind at every rung, and the better in the end.
  trainer(R"sh(
emit '{"facts": {"total_steps": 3}}'
if [ "$3" = slow ]; then score "0.1$level" validation '"step": 1'; else score "0.5$level" validation '"step": 1'; fi
point 2
[ "$level" = 3 ] || sleep 20
if [ "$3" = slow ]; then score "0.9$seed"; else score "0.6$level"; fi)sh");
  write("s.yaml", R"(
command: [sh, train.sh, '{level}', '{seed}', '{kind}']
metric: f1
seeds: [1, 2, 3]
axes: {kind: [quick, slow], level: [1, 2, 3]}
tune: [level]
prune: true
)");
  must({"run", "s.yaml", "--slots", "4"});
  const auto report = Json::parse(must({"report", "s", "--format", "json"}));
  const auto& contrast = report["contrasts"].at(0);
  EXPECT_NEAR(contrast["delta"].get<double>(), 0.29, 1e-9);
  EXPECT_EQ(contrast["provisional"], false);
  EXPECT_EQ(contrast["level_failure_rate"], 0);
  EXPECT_EQ(value("SELECT count(*) FROM study.s WHERE state = 'pruned'"), 12);
}

TEST_F(Pruning, ItWorksUnderRepeatsAndBudgets) {
  candidates("", R"sh([ "$level" != 1 ] || last=3)sh");
  const auto runs_that = [&](const std::string& state) {
    return value(
        fmt::format("SELECT count(*) FROM study.s WHERE state = '{}'", state));
  };
  tuned("prune: true\nrepeats: 2", "[1, 6, 7]");
  must({"run", "s.yaml"});
  EXPECT_EQ(runs_that("pruned"), 4);

  tuned("prune: true\nbudget: 9", "[1, 6, 7]");
  must({"run", "s.yaml"});
  EXPECT_EQ(runs_that("pruned"), 6);
  expect_winner(7);

  // Each seed that ends makes room for more, whichever of its jobs ends last.
  tuned("prune: true\nbudget: 1h", "[1, 6, 7]");
  const auto run = start({"run", "s.yaml", "--slots", "2"});
  EXPECT_TRUE(eventually([&] { return runs_that("pruned") > 6; }));
  run->signal(SIGTERM);
  run->wait();
}

TEST_F(Pruning, ABuiltInWinnerEndsExactlyAsItDoesInFull) {
  if (!exists(programs_folder() / "ablate-runner"))
    GTEST_SKIP() << "the runner is not built";
  write("s.yaml",
        fmt::format(R"(
    runner: extraction
    metric: f1
    settings:
      model: "{0}"
      epochs: 4
      batch: 1
      dropout: 0.1
      choose: last
      max_new_tokens: 4
      tasks:
        main:
          train: {1}/train.jsonl
          validation: {1}/validation.jsonl
          test: {1}/test.jsonl
          limit: {{validation: 4, test: 2}}
          fields: [drug, symptom]
          question: Which?
    axes: {{lr: [1e-6, 1e-2, 1e-5]}}
    tune: [lr])",
                    tiny_model("llama").string(),
                    (source_folder() / "configs/synthetic").string()));
  const std::string losses =
      "SELECT value FROM ablate.curves JOIN study.s USING (run_id) "
      "WHERE lr = 1e-2 AND metric = 'loss' ORDER BY step";
  must({"run", "s.yaml", "--set", "prune=true", "--slots", "1"});
  EXPECT_EQ(states(), R"(["pruned", "succeeded", "pruned"])"_j);
  EXPECT_THAT(attempt_states(), ::testing::Contains("paused"));
  const Json pruned = column(losses);

  must({"delete", "s", "--yes"});
  must({"gc"});
  must({"run", "s.yaml", "--set", "axes.lr=[1e-2]"});
  EXPECT_EQ(value("SELECT count(*) FROM ablate.curves WHERE metric = "
                  "'validation_loss'"),
            0);
  EXPECT_EQ(column(losses), pruned);
}

TEST_F(Pruning, AStudyThatCannotBePrunedIsToldSo) {
  trainer(R"sh(score "0.$level" validation; score 0.5)sh");
  study("[1, 2, 3]", "prune: true");
  EXPECT_THAT(ablate({"plan", "s.yaml"}).errors,
              HasSubstr("s.yaml:5:8: 'prune' stops hopeless candidates of the "
                        "'tune' axes, and this study has none"));
  tuned("prune: true", "[1, 2, 3]");
  const auto told = HasSubstr("Pruning could not judge candidates of 1 cell");
  EXPECT_THAT(must({"run", "s.yaml"}), AllOf(told, HasSubstr("3 succeeded")));
  EXPECT_THAT(must({"status"}), told);
  expect_winner(3);
}

}  // namespace
}  // namespace ablate::testing

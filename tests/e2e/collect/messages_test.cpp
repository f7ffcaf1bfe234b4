#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

class Collected : public ShellStudy {
 protected:
  /// The trainer has `state LOGS`, which saves as transformers' Trainer does.
  void saving_trainer(const std::string& cases) const {
    write("train.sh", R"sh(
      mkdir -p out
      state() { echo "{\"log_history\": [$1]}" > out/trainer_state.json; }
      case $1 in )sh" + cases +
                          "\nesac\n");
  }

  std::vector<std::string> errors_of_run() const {
    ablate({"run", "s.yaml"});
    return column(
        "SELECT coalesce(error, '') FROM ablate.runs ORDER BY run_id");
  }

  const std::string no_score =
      "it ended without a validation or test score for f1; ";
};

TEST_F(Collected, AJobWithNoScoreIsToldWhichCollectorReadsWhatItLeft) {
  saving_trainer(R"sh(
      state) state '' ;;
      board) touch "$ABLATE_DIR/events.out.tfevents.1" ;;
      store) mkdir mlruns; touch mlruns/meta.yaml ;;
      other) touch out/model.pt ;;)sh");
  study("[state, board, store, other]");
  EXPECT_THAT(
      errors_of_run(),
      ElementsAre(no_score + "it left out/trainer_state.json, so add "
                             "'collect: trainer' to the study",
                  no_score + "it left $ABLATE_DIR/events.out.tfevents.1, so "
                             "add 'collect: tensorboard' to the study",
                  HasSubstr("add 'collect: mlflow'"),
                  HasSubstr("it left out/model.pt. If it can log to MLflow")));
}

TEST_F(Collected, AJobWithNoScoreIsToldWhichLineMakesOne) {
  saving_trainer(R"sh(
      holdout) state '{"step": 1, "loss": 2, "holdout_f1": 0.5}' ;;
      macro) state '{"step": 1, "eval_loss": 2, "eval_macro_f1": 0.5}' ;;
      board) touch out/events.out.tfevents.1 ;;)sh");
  study("[holdout, macro, board, nothing]", "collect: trainer");
  EXPECT_THAT(
      errors_of_run(),
      ElementsAre(
          no_score + "it logged holdout_f1, loss. If holdout_f1 is its test "
                     "score, add 'splits: {\"holdout_*\": test}' to the study",
          no_score + "it logged eval_loss, eval_macro_f1. Choose one of its "
                     "scores, as in 'metric: macro_f1'",
          HasSubstr("so write 'collect: tensorboard' in the study"),
          HasSubstr("it left no trainer_state.json")));

  study("[holdout]", "collect: trainer\nsplits: {\"holdout_*\": test}");
  EXPECT_THAT(errors_of_run(), ElementsAre(""));
}

TEST_F(Collected, AHalfWrittenFileFailsTheJobOnlyIfItStaysSo) {
  saving_trainer(R"sh(
      mended) echo '{"log_hi' > out/trainer_state.json; sleep 0.6
              state '{"step": 1, "eval_f1": 0.5, "grad_norm": NaN}' ;;
      state) echo '{"log_hi' > out/trainer_state.json ;;
      results) state '{"step": 1, "eval_f1": 0.5}'
               echo '{"test_f1": 0.' > out/test_results.json ;;
      crash) echo '{"log_hi' > out/trainer_state.json; exit 3 ;;)sh");
  study("[mended, state, results, crash]", "collect: trainer");
  EXPECT_THAT(errors_of_run(),
              ElementsAre("",
                          HasSubstr("a result may be missing, since out/"
                                    "trainer_state.json is half written"),
                          HasSubstr("out/test_results.json is half written"),
                          "exit status 3"));
}

TEST_F(Collected, OnlyWhatTheJobItselfWroteCounts) {
  write("out/test_results.json", R"({"test_f1": 0.99})");
  write(".marks/elsewhere/test_results.json", R"({"test_f1": 0.98})");
  saving_trainer(R"sh(
      a) state '{"step": 1, "eval_f1": 0.5}'
         echo '{"test_f1": 0.97}' > out/all_results.json
         ln -s "$PWD/.marks/elsewhere" "$ABLATE_DIR/link" ;;
      b) echo '{"eval_f1": 0.4, "epoch": 3}' > out/test_results.json ;;)sh");
  study("[a, b]", "collect: trainer");
  must({"run", "s.yaml"});
  EXPECT_EQ(column("SELECT concat_ws(' ', split, metric, value) FROM "
                   "ablate.scores ORDER BY run_id"),
            R"(["validation f1 0.5", "test f1 0.4"])"_j);
}

TEST_F(Collected, TwoTrainingsInOneJobFailItAtOnce) {
  saving_trainer(R"sh(
      a) state '{"step": 1, "eval_f1": 0.5}, {"step": 2, "eval_f1": 0.6}'
         mv out fold1; mkdir out
         state '{"step": 1, "eval_f1": 0.4}, {"step": 2, "eval_f1": 0.7}'
         sleep 600 ;;)sh");
  study("[a]", "collect: trainer");
  EXPECT_THAT(errors_of_run(),
              ElementsAre(HasSubstr("the validation f1 at step 1 as both")));
}

TEST_F(Collected, MistakesInTheStudyAreRefused) {
  saving_trainer("");
  const std::map<std::string, std::string> refusals{
      {"collect: mlfow", "cannot collect from 'mlfow'; did you mean 'mlflow'?"},
      {"splits: {f1: test}",
       "'splits' is for the names that 'collect' gathers"},
      {"collect: mlflow\nsplits: {f1: tset}", "unknown split 'tset'"},
      {"collect: mlflow\nsplits: {'a_*': test f1}", "takes no metric"},
      {"collect: mlflow\nsplits: {'*_*': test}",
       "or have one * for the metric"}};
  for (const auto& [lines, message] : refusals) {
    study("[a]", lines);
    EXPECT_THAT(ablate({"plan", "s.yaml"}).errors, HasSubstr(message));
  }
  study("[a]", "collect: mlflow");
  EXPECT_THAT(ablate({"plan", "s.yaml", "--set", "metric=eval_f1"}).errors,
              HasSubstr("'eval_f1' is collected as the validation score 'f1'; "
                        "write 'metric: f1'"));
}

TEST_F(Collected, SplitsThatMissTheirMarkAreNamedAndANameCanBeMapped) {
  saving_trainer(R"sh(
      a) state '{"step": 1, "valScore": 0.6}, {"step": 2, "valScore": 0.5, "test_f1": 0.4}' ;;)sh");
  study("[a]", "collect: trainer\nsplits: {valScore: validation, Top-1: test}");
  EXPECT_THAT(
      ablate({"run", "s.yaml"}).errors,
      AllOf(HasSubstr("'splits' has Top-1, which matches nothing that it "
                      "logged: test_f1, valScore"),
            HasSubstr("write 'splits: {\"valScore\": validation f1}'")));

  study("[a]", "collect: trainer\nsplits: {valScore: validation f1}");
  EXPECT_THAT(must({"plan", "s.yaml"}), AllOf(HasSubstr("'splits' changed"),
                                              Not(HasSubstr("command changed")),
                                              Not(HasSubstr("'collect'"))));
  EXPECT_THAT(ablate({"run", "s.yaml", "--redo"}).errors,
              Not(HasSubstr("warning")));
  EXPECT_EQ(column("SELECT concat_ws(' ', split, metric, value) FROM "
                   "ablate.scores ORDER BY 1"),
            R"(["test f1 0.4", "validation f1 0.6"])"_j);
  EXPECT_THAT(must({"report", "s", "--format", "json"}),
              AllOf(HasSubstr("\"validation f1\""),
                    Not(HasSubstr("\"metric\": \"valScore\"")),
                    Not(HasSubstr("\"metric\":\"valScore\""))));

  study("[a]", "collect: mlflow");
  EXPECT_THAT(
      must({"plan", "s.yaml", "--set", "command=[sh, train.sh, '{level}']"}),
      HasSubstr("the command changed, 'collect' changed, 'splits' changed"));
}

TEST_F(Collected, AMetricInAnotherCaseIsTheStudysUnlessBothAreLogged) {
  saving_trainer(R"sh(
      one) state '{"step": 1, "F1/val": 0.6}' ;;
      both) state '{"step": 1, "F1/val": 0.6, "f1/val": 0.3}' ;;)sh");
  study("[one, both]", "collect: trainer");
  EXPECT_THAT(errors_of_run(), ElementsAre("", HasSubstr("as both")));
  EXPECT_EQ(column("SELECT metric || ' ' || value FROM ablate.scores"),
            R"(["f1 0.6"])"_j);
}

}  // namespace
}  // namespace ablate::testing

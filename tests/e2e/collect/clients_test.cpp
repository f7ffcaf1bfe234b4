#include "tests/e2e/collect/logging_study.h"
#include "tests/e2e/slurm_cluster.h"

namespace ablate::testing {
namespace {

class Collecting : public LoggingStudy,
                   public ::testing::WithParamInterface<std::string> {
 protected:
  void write_study(const std::string& wait, const std::string& more) const {
    python_study("resumable.py", GetParam() + ", '{level}', '{seed}'" + wait,
                 fmt::format("collect: {}\n{}", GetParam(), more));
  }
};

TEST_P(Collecting, AGridHasCurvesScoresAndAVerdict) {
  write_study("", "seeds: [1, 2]\naxes: {level: [0.25, 0.5]}");
  must({"run", "s.yaml"});
  EXPECT_EQ(runs_with_whole_curves(10), 4);
  EXPECT_EQ(column("SELECT round(value::numeric, 6) FROM ablate.scores WHERE "
                   "split = 'test' ORDER BY 1"),
            "[0.26, 0.27, 0.51, 0.52]"_j);
  EXPECT_EQ(column("SELECT DISTINCT value FROM ablate.scores WHERE split = "
                   "'validation'"),
            "[0.75]"_j);
  EXPECT_THAT(warnings(), IsEmpty());
  EXPECT_THAT(must({"report", "s", "--format", "markdown"}),
              HasSubstr("| 0.5 vs 0.25 | +25.0 |"));

  must({"run", "s.yaml"});
  EXPECT_EQ(attempt_states().size(), 4);
  write("resumable.py", read_file(path() / "resumable.py") + "# edited\n");
  EXPECT_THAT(must({"plan", "s.yaml"}), HasSubstr("resumable.py changed"));
}

TEST_P(Collecting, EachPointIsStoredOnceThoughWorkerAndDatabaseDie) {
  write_study(", wait", "axes: {level: [0.5]}");
  auto run = start({"run", "s.yaml"});
  ASSERT_TRUE(wait_for_value(
      "SELECT count(*) FROM ablate.curves WHERE metric = 'loss'", 6))
      << run->errors();
  // Frozen, the worker leaves the last steps in the job's own log files.
  if (GetParam() != "mlflow") run->signal(SIGSTOP);
  crash_database();
  set_mark("past-6");
  ASSERT_TRUE(wait_for_marks("at-8"));
  run->signal(SIGKILL);
  run->wait();
  ASSERT_TRUE(eventually([&] { return job_processes().empty(); }));

  must({"run", "s.yaml"});
  EXPECT_EQ(column("SELECT value FROM ablate.curves WHERE metric = 'loss' "
                   "ORDER BY step"),
            "[1, 1, 1, 1, 2, 2, 2, 2, 2, 2]"_j);
  EXPECT_EQ(runs_with_whole_curves(10), 1);
  EXPECT_EQ(
      column("SELECT step FROM ablate.curves WHERE metric = 'only_before'"),
      "[8]"_j);
  EXPECT_EQ(chosen_scores(), R"(["test f1 0.51", "validation f1 0.75"])"_j);
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_P(Collecting, UnderSlurm) {
  must({"db", "stop"});  // The host is about to be renamed.
  if (!SlurmCluster::prepare())
    GTEST_SKIP() << "this needs root, slurmctld, slurmd and munge";
  const SlurmCluster cluster;
  environment["SLURM_CONF"] = cluster.configuration();
  write_study("", "axes: {level: [0.5]}");
  must({"run", "s.yaml", "--on", "slurm"});
  EXPECT_EQ(runs_with_whole_curves(10), 1);
  EXPECT_EQ(chosen_scores(), R"(["test f1 0.51", "validation f1 0.75"])"_j);
}

INSTANTIATE_TEST_SUITE_P(From, Collecting,
                         ::testing::Values("mlflow", "tensorboard", "trainer"),
                         [](const auto& tested) { return tested.param; });

using Clients = LoggingStudy;

TEST_F(Clients, MlflowGetsItsAnswersAndBadRequestsHarmNothing) {
  // What a user of another server has set must not lead the job there.
  environment["MLFLOW_TRACKING_URI"] = "file://" + (path() / "usual").string();
  environment["MLFLOW_RUN_ID"] = "another";
  python_study("mlflow_calls.py", "",
               "collect: mlflow\nsplits: {holdout/*: test}");
  ASSERT_TRUE(ablate({"run", "s.yaml"}).exit.succeeded())
      << must({"logs", "1"});
  EXPECT_EQ(chosen_scores(), R"(["test f1 0.5"])"_j);
  EXPECT_EQ(runs_with_whole_curves(2500), 1);
  EXPECT_EQ(column("SELECT metric || ' ' || value FROM ablate.curves WHERE "
                   "metric <> 'loss' ORDER BY metric, step"),
            R"(["holdout/f1 0.5", "norm NaN", "norm Infinity"])"_j);
  const auto facts = value("SELECT facts FROM ablate.attempts");
  EXPECT_EQ(facts["mlflow_params"],
            R"({"lr": "0.1", "note": "naïve 'text'"})"_j);
  EXPECT_EQ(facts["mlflow_tags"]["stage"], "final");
  EXPECT_FALSE(facts["mlflow_tags"].contains("gone"));
  EXPECT_THAT(warnings(), IsEmpty());

  std::vector<std::string> artifacts;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(path())) {
    const auto name = entry.path().string();
    EXPECT_THAT(name, Not(HasSubstr("escaped")));
    if (name.ends_with("report.txt"))
      artifacts.push_back(name.substr(name.find("/saved/")));
  }
  EXPECT_THAT(artifacts, ::testing::UnorderedElementsAre(
                             "/saved/artifacts/notes/report.txt",
                             "/saved/artifacts-2/notes/report.txt"));
}

TEST_F(Clients, TensorBoardsFormsAreReadAndASpoiltFileIsNamed) {
  python_study(
      "tensorboard_forms.py", "'{form}'",
      "collect: tensorboard\naxes: {form: [whole, truncated, damaged]}");
  EXPECT_EQ(ablate({"run", "s.yaml"}).exit.status, 1);
  EXPECT_EQ(chosen_scores(), R"(["test f1 0.61", "validation auc 0.8",
                                 "validation epoch_loss 0.2"])"_j);
  EXPECT_EQ(
      column("SELECT metric FROM ablate.curves WHERE run_id = 1 ORDER BY 1"),
      R"(["auc/train", "auc/val", "epoch_loss", "test/f1",
                "validation/epoch_loss"])"_j);
  const std::vector<std::string> errors =
      column("SELECT error FROM ablate.runs WHERE run_id > 1 ORDER BY run_id");
  EXPECT_THAT(
      errors,
      ElementsAre(AllOf(HasSubstr("a result may be missing, since "
                                  "runs/plain/events.out.tfevents."),
                        HasSubstr("ends in the middle of a record, at byte")),
                  HasSubstr("has a damaged record, at byte")));
}

TEST_F(Clients, ScoresWithoutStepsCountOnlyIfTheStudySaysWhich) {
  python_study("stepless.py", "", "collect: mlflow\nseeds: [1]");
  EXPECT_EQ(ablate({"run", "s.yaml"}).exit.status, 1);
  EXPECT_THAT(display(value("SELECT error FROM ablate.runs")),
              AllOf(HasSubstr("val_f1 as both 0.5 and 0.75 without a step"),
                    HasSubstr(R"('splits: {"val_f1": last validation f1}')")));
  write("s.yaml", read_file(path() / "s.yaml") +
                      R"(splits: {"val_f1": last validation f1})");
  must({"run", "s.yaml"});
  EXPECT_EQ(chosen_scores(), R"(["validation f1 0.625"])"_j);
  EXPECT_THAT(warnings(), IsEmpty());
}

}  // namespace
}  // namespace ablate::testing

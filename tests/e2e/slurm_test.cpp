#include "common/user_folders.h"
#include "tests/e2e/shell_study.h"
#include "tests/e2e/slurm_cluster.h"

namespace ablate::testing {
namespace {

class Slurm : public ShellStudy {
 protected:
  void SetUp() override {
    if (!SlurmCluster::prepare())
      GTEST_SKIP() << "this needs root, slurmctld, slurmd and munge";
    environment["SLURM_CONF"] = cluster.emplace().configuration();
  }

  std::optional<SlurmCluster> cluster;
};

TEST_F(Slurm, AGridFinishesOverTcpThoughAJobIsCancelledUnderIt) {
  environment["ABLATE_HOME"] = path() / "it's 100%j";
  trainer(
      "train 5 0; echo $SLURM_JOB_ID >> .marks/jobs; wait_for go; train 10 0; "
      "score 0.5");
  study("[a, b, c]",
        "slurm: {partition: main, account: lab, time: 2h}\n"
        "on_end: [sh, -c, 'echo node=$SLURM_JOB_ID >> .marks/ended']");
  const auto run = start({"run", "s.yaml", "--on", "slurm"});
  ASSERT_TRUE(wait_for_marks("jobs", 2)) << run->errors();
  const auto victim = marks("jobs")[0];
  EXPECT_EQ(cluster->ask({"squeue", "-h", "-j", victim, "-o", "%P %a %l"}),
            "main lab 2:00:00\n");
  EXPECT_GE(value("SELECT count(*) FROM pg_stat_activity WHERE client_addr IS "
                  "NOT NULL"),
            2);
  const auto password = read_file(environment["ABLATE_HOME"] + "/db/password");
  EXPECT_THAT(cluster->ask({"scontrol", "write", "batch_script", victim, "-"}),
              AllOf(HasSubstr("worker --job"), Not(HasSubstr(password))));

  cluster->ask({"scancel", victim});
  ASSERT_TRUE(wait_for_marks("jobs", 3));
  set_mark("go");
  const auto finished = run->wait();
  EXPECT_TRUE(finished.exit.succeeded()) << finished.errors;
  EXPECT_THAT(finished.errors + finished.output, Not(HasSubstr(password)));
  EXPECT_THAT(marks("ended"), ElementsAre("node="));
  EXPECT_EQ(column("SELECT count(*) FROM ablate.attempts GROUP BY state = "
                   "'succeeded' ORDER BY 1"),
            "[1, 3]"_j);
  EXPECT_EQ(runs_with_whole_curves(10), 3);
  // The second attempt went on from the first one's checkpoint.
  EXPECT_EQ(value("SELECT min(step) FROM ablate.curves WHERE value = 2"), 6);
}

TEST_F(Slurm, CancelReachesRunningAndWaitingJobs) {
  trainer("linger_until cancelled; wait_for never");
  study("[a, b, c]");
  const auto run = start({"run", "s.yaml", "--on", "slurm"});
  ASSERT_TRUE(wait_for_marks("started", 2)) << run->errors();
  ASSERT_TRUE(eventually([&] { return cluster->jobs("PENDING").size() == 1; }));
  run->signal(SIGINT);
  EXPECT_THAT(run->wait().errors, HasSubstr("Submitted jobs go on in Slurm"));
  must({"cancel", "s"});
  set_mark("cancelled");
  EXPECT_TRUE(
      eventually([&] { return cluster->jobs("CANCELLED").size() == 3; }));
  EXPECT_TRUE(eventually([&] { return job_processes().empty(); }));
  EXPECT_EQ(states(), R"(["cancelled", "cancelled", "cancelled"])"_j);
  // With Slurm's jobs gone, any worker may run them.
  set_mark("never");
  ablate({"run", "s.yaml"});
  EXPECT_EQ(marks().size(), 5);
}

TEST_F(Slurm, AJobThatDiesBeforeItStartsIsReported) {
  trainer("score 0.5");
  study("[a]", "retries: 0\nslurm: {partition: nowhere}");
  const auto refused = ablate({"run", "s.yaml", "--on", "slurm"});
  EXPECT_EQ(refused.exit.status, 2);
  EXPECT_THAT(refused.errors,
              AllOf(HasSubstr("s.yaml:6:1: Slurm would not take"),
                    HasSubstr("nowhere")));

  study("[a]", "retries: 0\nslurm: {options: [--output=/no/such/folder/log]}");
  const auto run = ablate({"run", "s.yaml", "--on", "slurm"});
  EXPECT_EQ(run.exit.status, 1);
  EXPECT_THAT(run.output, ::testing::ContainsRegex(
                              "it never started: Slurm job [0-9]+ is FAILED"));
  EXPECT_THAT(marks(), IsEmpty());
}

TEST_F(Slurm, ATimeLimitResumesFromTheCheckpointAtNoCost) {
  if (!environment_value("ABLATE_LONG_TESTS"))
    GTEST_SKIP() << "set ABLATE_LONG_TESTS=1 to run it";
  trainer(
      "train 5 0; [ $attempt = 2 ] || wait_for never; train 10 0; score 0.5");
  study("[a]", "retries: 0\nslurm: {time: 1m}");
  must({"run", "s.yaml", "--on", "slurm"});
  EXPECT_EQ(cluster->jobs("TIMEOUT").size(), 1);
  EXPECT_EQ(attempt_states(), R"(["interrupted", "succeeded"])"_j);
  EXPECT_EQ(value("SELECT min(step) FROM ablate.curves WHERE value = 2"), 6);
}

}  // namespace
}  // namespace ablate::testing

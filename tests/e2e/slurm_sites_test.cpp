// The rules of real sites, on a real Slurm.

#include "tests/e2e/devices.h"

namespace ablate::testing {
namespace {

class SlurmSites : public DevicesOnSlurm {
 protected:
  static std::string refuse_if(const std::string& condition,
                               const std::string& message) {
    return fmt::format("if {} then slurm.log_user('{}') return slurm.ERROR end",
                       condition, message);
  }

  /// Runs shell commands before each call of one of Slurm's programs.
  void wrap(const std::string& program, const std::string& before) {
    install_program(program, fmt::format("{}\nexec {} \"$@\"", before,
                                         find_program(program)->string()));
  }

  static constexpr auto kTimeOut =
      "echo 'allocation failure: Socket timed out on send/recv operation' >&2; "
      "exit 1";
  static constexpr auto kMarkMemory =
      "echo \"$SLURM_MEM_PER_NODE/$SLURM_MEM_PER_CPU\" >> .marks/memory";
};

TEST_F(SlurmSites, MemoryIsAskedForByCpuWhereTheSiteOrTheUserWantsThat) {
  start_cluster(
      {.filter = refuse_if("job.min_mem_per_node", "Use --mem-per-cpu.")});
  install_runner(kWithCuda, kMarkMemory);
  auto finished = run({"cpu"}, "resources: {cpus: 2}");
  EXPECT_THAT(finished.errors, HasSubstr("so jobs ask with --mem-per-cpu"));
  finished = run({"cpu"}, "slurm: {options: [--mem-per-cpu=900M]}");
  EXPECT_THAT(marks("memory"), ElementsAre("/814", "/900")) << finished.errors;
}

TEST_F(SlurmSites, MemoryIsLeftOutWhereTheSiteSetsIt) {
  start_cluster(
      {.filter = refuse_if("job.min_mem_per_node or job.min_mem_per_cpu",
                           "Memory is set for you.")});
  install_runner(kWithCuda);
  const auto finished = run({"cpu"});
  EXPECT_TRUE(finished.exit.succeeded()) << finished.errors;
  EXPECT_THAT(finished.errors, HasSubstr("the site's default memory"));
}

TEST_F(SlurmSites, AJobTooLargeForEveryNodeIsRefusedBeforeAnyIsQueued) {
  start_cluster({});
  install_runner(kWithCuda);
  estimates = {kGiB, 100 * kGiB};
  const auto refused = run({"cpu", "cpu"});
  EXPECT_EQ(refused.exit.status, 2);
  EXPECT_THAT(refused.errors,
              HasSubstr("1 CPU and 150 GiB: sbatch: allocation failure: "
                        "Requested node configuration"));
  EXPECT_EQ(value("SELECT count(*) FROM ablate.runs"), 0);
}

TEST_F(SlurmSites, ALastingRefusalFailsItsJobAndTheOthersGoOn) {
  start_cluster(
      {.filter = refuse_if("job.min_mem_per_node == 1664", "Not this size.")});
  install_runner(kWithCuda);
  estimates = {kGiB, 2 * kGiB};
  const auto finished = run({"cpu", "cpu"});
  EXPECT_EQ(finished.exit.status, 1);
  EXPECT_THAT(finished.output,
              HasSubstr("Slurm refused it: sbatch: Not this size."));
  EXPECT_THAT(marks(), ElementsAre("cpu::3200"));

  wrap("squeue", "echo 'squeue: error: Invalid user: 0' >&2; exit 1");
  estimates = {};
  EXPECT_THAT(run({"cpu"}).errors,
              HasSubstr("Invalid user: 0. Submitted jobs go on in Slurm"));
}

TEST_F(SlurmSites, ATimeOutOrARefusalSendsNoJobToTheCpu) {
  start_cluster(
      {.gpus = {""},
       .filter = refuse_if("job.account == 'poor' and job.tres_per_node",
                           "No GPU hours left.")});
  install_runner(kWithCuda);
  EXPECT_THAT(run({"auto"}, "slurm: {account: poor}").errors,
              HasSubstr("and gpu:1: sbatch: No GPU hours left."));
  EXPECT_THAT(marks(), IsEmpty());

  wrap("sbatch", fmt::format("if [ -e .marks/away ] || mkdir .marks/$1 2>&-; "
                             "then {}; fi",
                             kTimeOut));
  EXPECT_TRUE(run({"auto"}).exit.succeeded());
  EXPECT_THAT(marks(), ElementsAre("auto:0:5224"));
  set_mark("away");
  EXPECT_THAT(run({"auto"}).errors,
              HasSubstr("Slurm does not answer, so nothing was submitted"));
  EXPECT_THAT(marks(), IsEmpty());
}

TEST_F(SlurmSites, AJobThatSlurmTookThoughSbatchTimedOutIsNotSentAgain) {
  start_cluster({});
  install_runner(kWithCuda);
  // It starts late, so that it still waits when Slurm is asked again.
  wrap("sbatch",
       fmt::format(
           "if [ $1 = --parsable ]; then {} --begin=now+3 \"$@\"; {}; fi",
           find_program("sbatch")->string(), kTimeOut));
  EXPECT_TRUE(run({"cpu"}).exit.succeeded());
  EXPECT_EQ(cluster->jobs("all").size(), 1);
}

TEST_F(SlurmSites, AJobThatGetsNoGpuAfterAllDoesNotStart) {
  start_cluster({.gpus = {""}, .filter = "job.tres_per_node = ''"});
  install_runner(kWithCuda);
  EXPECT_THAT(run({"auto"}, "retries: 0").output,
              HasSubstr("Slurm named no NVIDIA GPU for this job"));
  EXPECT_THAT(marks(), IsEmpty());
}

TEST_F(SlurmSites, AJobAsksForATypeOfGpuThatItFits) {
  start_cluster({.gpus = {"a100_40gb", "l4"}});
  install_runner(kWithCuda);
  wrap(
      "sbatch",
      R"([ $1 = --test-only ] || echo "$@" | grep -o 'gpu:.*' >> .marks/asked)");
  estimates = {kGiB, 30 * kGiB};
  const auto finished = run({"auto", "auto"});
  EXPECT_TRUE(finished.exit.succeeded()) << finished.errors;
  EXPECT_THAT(marks("asked"), ElementsAre("gpu:1", "gpu:a100_40gb:1"));
  EXPECT_THAT(run({"auto", "auto"}, "slurm: {gpus: 'l4:1'}").errors,
              HasSubstr("needs a GPU of 30 GiB that has bf16, and Slurm "
                        "would give it only l4."));
  estimates = {50 * kGiB};
  EXPECT_THAT(run({"auto"}).errors, HasSubstr("only a100_40gb or l4."));
  EXPECT_EQ(marks("asked").size(), 2);
}

class SlurmAccounts : public ShellStudy {
 protected:
  void SetUp() override {
    if (!SlurmCluster::prepare() || !SlurmCluster::can_keep_accounts())
      GTEST_SKIP() << "this needs root, Slurm's daemons, munge and MariaDB";
    ShellStudy::SetUp();
    environment["SLURM_CONF"] =
        cluster.emplace(SlurmCluster::Site{.accounts = true}).configuration();
  }

  void limit_submitted_jobs(int most) const {
    cluster->ask({"sacctmgr", "-i", "modify", "user", "root", "set",
                  fmt::format("MaxSubmitJobs={}", most)});
    ASSERT_TRUE(eventually([&] {
      return cluster->ask({"scontrol", "show", "assoc_mgr"})
                 .find(fmt::format("MaxSubmitJobs={}(", most)) !=
             std::string::npos;
    }));
  }

  std::optional<SlurmCluster> cluster;
};

TEST_F(SlurmAccounts, JobsOnAnotherClusterAreFollowedAndCancelledThere) {
  environment["SLURM_CONF"] = cluster->second_configuration();
  trainer("linger_until cancelled; wait_for $level; score 0.5");
  study("[a, b]", "slurm: {account: lab, options: [--clusters=test]}");
  const auto run = start({"run", "s.yaml", "--on", "slurm"});
  ASSERT_TRUE(wait_for_marks("started", 2)) << run->errors();
  set_mark("a");
  ASSERT_TRUE(
      wait_for_value("SELECT count(slurm_id) FROM ablate_private.job", 1));
  EXPECT_EQ(attempt_states(), R"(["succeeded", "running"])"_j);
  must({"cancel", "s"});
  set_mark("cancelled");
  run->wait();
  EXPECT_TRUE(
      eventually([&] { return cluster->jobs("CANCELLED").size() == 1; }));
  EXPECT_EQ(cluster->jobs("all").size(), 2);
}

TEST_F(SlurmAccounts, ASecondRunTakesOverThoughTheQueueIsFull) {
  limit_submitted_jobs(2);
  trainer("wait_for go; score 0.5");
  study("[a, b, c]", "slurm: {account: lab}");
  for (const bool first : {true, false}) {
    const auto run = start({"run", "s.yaml", "--on", "slurm"});
    ASSERT_TRUE(eventually([&] {
      return run->errors().find("limit on submitted jobs is reached") !=
             std::string::npos;
    })) << run->errors();
    if (first) {
      run->signal(SIGINT);
    } else {
      set_mark("go");
    }
    EXPECT_EQ(run->wait().exit.succeeded(), !first) << run->errors();
  }
  EXPECT_EQ(attempt_states(), R"(["succeeded", "succeeded", "succeeded"])"_j);

  limit_submitted_jobs(0);
  study("[d]", "slurm: {account: lab}");
  const auto refused = ablate({"run", "s.yaml", "--on", "slurm"});
  EXPECT_EQ(refused.exit.status, 2);
  EXPECT_THAT(refused.errors, HasSubstr("AssocMaxSubmitJobLimit"));
}

}  // namespace
}  // namespace ablate::testing

#include <sched.h>

#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

class Placement : public ShellStudy {
 protected:
  Finished on_one_core(std::vector<std::string> arguments) const {
    auto pinned = command(std::move(arguments));
    pinned.arguments.insert(
        pinned.arguments.begin(),
        {"taskset", "-c", std::to_string(::sched_getcpu())});
    return run_to_end(pinned);
  }

  Json overlapping_attempts() const {
    return value(R"sql(
        SELECT count(*) FROM ablate.attempts a JOIN ablate.attempts b ON a.job_id < b.job_id
        WHERE a.started_at < b.finished_at AND b.started_at < a.finished_at)sql");
  }
};

TEST_F(Placement, ThereAreNeverMoreThreadsThanAllowedCores) {
  trainer("sleep 0.2; score $OMP_NUM_THREADS");
  study("[1, 2, 3]");
  EXPECT_TRUE(on_one_core({"run", "s.yaml"}).exit.succeeded());
  study("[4, 5, 6]", "resources: {cpus: 1}", "t");
  EXPECT_TRUE(on_one_core({"run", "t.yaml", "--slots", "3"}).exit.succeeded());
  EXPECT_EQ(overlapping_attempts(), 0);
  EXPECT_EQ(value("SELECT DISTINCT value FROM ablate.scores"), 1);
}

TEST_F(Placement, WorkersOnOneMachineShareItsGpus) {
  environment["CUDA_VISIBLE_DEVICES"] = "3";
  trainer("sleep 0.2; score $CUDA_VISIBLE_DEVICES");
  study("[1, 2, 3, 4]", "resources: {gpus: 1}");
  must({"submit", "s.yaml"});
  const auto other = start({"worker", "--until-idle"});
  must({"worker", "--until-idle"});
  other->wait();
  EXPECT_EQ(overlapping_attempts(), 0);
  EXPECT_EQ(column("SELECT value FROM ablate.scores"), "[3, 3, 3, 3]"_j);
}

TEST_F(Placement, APrecisionGoesOnlyToAGpuThatHasIt) {
  install_gpus("0, GPU-old, 7.5\\n1, GPU-new, 9.0\\n");
  trainer("echo $CUDA_VISIBLE_DEVICES >> .marks/devices; score 0.5");
  study("[1, 2]", "settings: {precision: bf16}");
  must({"run", "s.yaml"});
  EXPECT_THAT(marks("devices"), ElementsAre("GPU-new", "GPU-new"));

  environment["CUDA_VISIBLE_DEVICES"] = "0";
  study("[3]", "  precision: [bf16, fp16]");
  const auto run = ablate({"run", "s.yaml"});
  EXPECT_EQ(run.exit.status, 1);
  EXPECT_THAT(
      run.errors,
      HasSubstr("no worker can take 1 job: it needs bf16, which GPUs of"));
  EXPECT_EQ(states(), R"(["queued", "succeeded"])"_j);
}

TEST_F(Placement, AJobIsFoundBehindALongQueueOfOthers) {
  trainer("score 0.5");
  study(numbers_to(100), "resources: {memory: 900TiB}");
  must({"submit", "s.yaml"});
  study("[own]", "", "t");
  must({"run", "t.yaml"});
  study("[any]", "", "u");
  must({"submit", "u.yaml"});
  ablate({"worker", "--until-idle"});
  EXPECT_THAT(marks(), ElementsAre("any 1", "own 1"));
}

TEST_F(Placement, AJobThatNoWorkerCanTakeSaysWhy) {
  trainer("score 0.5");
  study("[a]", "resources: {cpus: 2}");
  EXPECT_THAT(on_one_core({"run", "s.yaml"}).errors,
              HasSubstr("no worker can take 1 job: it needs 2 CPUs, and"));
  study("[a]", "resources: {memory: 900TiB}");
  must({"submit", "s.yaml"});
  const auto worker = start({"worker"});
  EXPECT_TRUE(eventually([&] {
    return must({"status"}).find("it needs 900 TB of memory") !=
           std::string::npos;
  }));
  EXPECT_THAT(marks(), IsEmpty());
}

}  // namespace
}  // namespace ablate::testing

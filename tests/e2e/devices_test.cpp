// Where the built-in runner's jobs go. Scripts stand in for nvidia-smi and for
// a runner with CUDA; the harness, its database and Slurm are real.

#include "schema/digest.h"
#include "schema/plan.h"
#include "tests/e2e/shell_study.h"
#include "tests/e2e/slurm_cluster.h"

namespace ablate::testing {
namespace {

constexpr const char* kWithCuda = R"(echo '{"cuda": true, "gpus": 1}')";
constexpr const char* kWithoutCuda = R"(echo '{"cuda": false, "gpus": 0}')";

class Devices : public ShellStudy {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(path() / ".programs");
    for (const std::string name : {"ablate", "ablate-guard"})
      std::filesystem::copy(programs_folder() / name, path() / ".programs");
  }

  /// Each job marks "<device>:<its GPUs>:<megabytes from Slurm>".
  void install_runner(const std::string& devices) const {
    std::filesystem::permissions(
        write(".programs/ablate-runner", "#!/bin/sh\ndevices() { " + devices +
                                             R"sh(; }
        case $1 in
          devices) devices ;;
          plan) cat > /dev/null; cat plan.json ;;
          run) device=$(sed 's/.*"device":"\([a-z]*\)".*/\1/' "$ABLATE_JOB")
            echo "$device:$CUDA_VISIBLE_DEVICES:$SLURM_MEM_PER_NODE" >> .marks/started
            echo '{"split": "test", "scores": {"f1": 1}}' >> "$ABLATE_EVENTS" ;;
        esac)sh"),
        std::filesystem::perms::owner_all);
  }

  /// A new run with a job for each device, and with the study file's `more`.
  Finished run(const std::vector<std::string>& devices,
               const std::string& more = "") {
    Plan plan{.runs = {{}}};
    for (const auto& device : devices) {
      plan.runs[0].jobs.push_back(sha256(std::to_string(++jobs_)));
      plan.jobs.push_back({.key = plan.runs[0].jobs.back(),
                           .kind = "train",
                           .parts = {plan.parts.size()},
                           .precision = "bf16",
                           .device = device,
                           .memory = estimate});
      plan.parts.push_back({{"device", device}});
    }
    write("plan.json", to_text({{"plan", plan}}));
    write("s.yaml", "runner: extraction\nmetric: f1\n" + more + '\n');
    std::filesystem::remove(path() / ".marks/started");
    auto copy = command({"run", "s.yaml", "--on", place});
    copy.arguments[0] = path() / ".programs/ablate";
    return run_to_end(copy);
  }

  std::int64_t estimate = 1000 << 20;
  std::string place = "local";

 private:
  int jobs_ = 0;
};

TEST_F(Devices, AutoTakesAGpuOnlyWhereThereIsOne) {
  install_runner(kWithCuda);
  install_gpus("");
  EXPECT_THAT(run({"auto", "cpu", "cuda"}).errors,
              HasSubstr("no worker can take 1 job: it needs a GPU, and"));
  EXPECT_THAT(marks(), ElementsAre("auto::", "cpu::"));

  install_gpus("0, GPU-a, 9.0\\n1, GPU-b, 7.5\\n");
  run({"auto", "cpu", "cuda"});
  EXPECT_THAT(marks(), ElementsAre("auto:GPU-a:", "cpu::", "cuda:GPU-a:"));
  run({"auto"}, "resources: {gpus: 0}");
  EXPECT_THAT(marks(), ElementsAre("auto::"));
}

TEST_F(Devices, Bf16IsNotRunOnAGpuWithoutItAndRunSaysSo) {
  install_runner(kWithCuda);
  install_gpus("0, GPU-old, 7.5\\n");
  const auto finished = run({"auto", "cpu", "cuda"});
  EXPECT_EQ(finished.exit.status, 1);
  EXPECT_THAT(finished.errors,
              HasSubstr("no worker can take 2 jobs: it needs bf16, which"));
  EXPECT_THAT(marks(), ElementsAre("cpu::"));
}

TEST_F(Devices, AnEstimateIsNotHeldAgainstTheHostOfAGpu) {
  install_runner(kWithCuda);
  install_gpus("0, GPU-a, 9.0\\n");
  estimate = std::int64_t{900} << 40;
  EXPECT_THAT(run({"auto", "cpu"}).errors,
              HasSubstr("1 job: it needs 900 TB of memory"));
  EXPECT_THAT(marks(), ElementsAre("auto:GPU-a:"));
  run({"auto"}, "resources: {memory: 900TiB}");
  EXPECT_THAT(marks(), IsEmpty());
}

TEST_F(Devices, ARunnerWithoutCudaHoldsNoGpuAndSaysWhy) {
  const auto real = programs_folder() / "ablate-runner";
  if (!std::filesystem::exists(real) ||
      Json::parse(run_to_end({.arguments = {real, "devices"}}).output)["cuda"])
    GTEST_SKIP() << "this needs a runner that was built without CUDA";
  install_runner(fmt::format("'{}' devices", real.string()));
  install_gpus("0, GPU-old, 7.5\\n");
  EXPECT_THAT(run({"auto", "cuda"}).errors,
              AllOf(HasSubstr("jobs run on the CPU though this machine has"),
                    ::testing::ContainsRegex(
                        "1 job: it needs a GPU, but .* built without CUDA")));
  EXPECT_THAT(marks(), ElementsAre("auto::"));
}

class DevicesOnSlurm : public Devices {
 protected:
  void SetUp() override {
    if (!SlurmCluster::prepare())
      GTEST_SKIP() << "this needs root, slurmctld, slurmd and munge";
    Devices::SetUp();
    place = "slurm";
  }

  void start_cluster(bool with_gpu) {
    environment["SLURM_CONF"] = cluster.emplace(with_gpu).configuration();
  }

  std::optional<SlurmCluster> cluster;
};

TEST_F(DevicesOnSlurm, AutoTakesAGpuIfTheRunnerCanUseIt) {
  start_cluster(true);
  install_runner(kWithCuda);
  auto finished = run({"auto", "cpu"});
  EXPECT_THAT(marks(), ElementsAre("auto:0:5224", "cpu::1628"))
      << finished.errors;
  run({"cpu", "cuda"}, "slurm: {gpus: 1}\nresources: {memory: 2000MiB}");
  EXPECT_THAT(marks(), ElementsAre("cpu::2128", "cuda:0:2128"));

  install_runner(kWithoutCuda);
  EXPECT_THAT(run({"auto"}).errors, HasSubstr("though Slurm has GPUs"));
  EXPECT_THAT(marks(), ElementsAre("auto::1628"));
  finished = run({"cuda"});
  EXPECT_EQ(finished.exit.status, 2);
  EXPECT_THAT(finished.errors, HasSubstr("ABLATE_LIBTORCH=cuda"));
}

TEST_F(DevicesOnSlurm, Bf16IsNotRunOnAGpuWithoutIt) {
  start_cluster(true);
  install_runner(kWithCuda);
  install_gpus("0, GPU-old, 7.5\\n");
  const auto finished = run({"auto"}, "retries: 0");
  EXPECT_EQ(finished.exit.status, 1);
  EXPECT_THAT(finished.output, HasSubstr("it needs bf16"));
  EXPECT_THAT(marks(), IsEmpty());
}

TEST_F(DevicesOnSlurm, AutoTakesTheCpuOnAClusterWithoutGpus) {
  start_cluster(false);
  install_runner(kWithCuda);
  EXPECT_THAT(run({"auto"}).errors, HasSubstr("would not give them a GPU"));
  EXPECT_THAT(marks(), ElementsAre("auto::1628"));
  EXPECT_THAT(run({"cuda"}).errors, HasSubstr("Slurm would not take"));
}

}  // namespace
}  // namespace ablate::testing

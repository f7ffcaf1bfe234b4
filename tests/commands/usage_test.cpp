#include "tests/dashboard/support/served.h"
#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

/// `sampled N WORD` waits until N more samples have that word.
constexpr auto kSampled = R"sh(
samples() { grep -cs "$1" "$ABLATE_DIR/../usage.jsonl" || :; }
sampled() {
  before=$(samples "$2")
  until [ "$(samples "$2")" -ge $((before + $1)) ] 2> /dev/null; do sleep 0.2; done
}
)sh";

/// Its answers have the form of those of driver 580.
constexpr auto kNvidiaSmi = R"sh(#!/bin/sh
case $* in
  --query-gpu=index,uuid,compute_cap*) echo '0, GPU-a, 9.0, 81559 MiB, Disabled, Default' ;;
  '--id=GPU-a --query-gpu=uuid,utilization.gpu,memory.used --format=csv,noheader,nounits') echo 'GPU-a, 40, 749' ;;
  '--id=GPU-a --query-compute-apps=gpu_uuid,pid,used_memory --format=csv,noheader,nounits')
    echo 'GPU-a, 1, 500'; echo "GPU-a, $(cat .marks/pid), 240" ;;
  *) echo 'No devices were found'; exit 6 ;;
esac
)sh";

class Usage : public ShellStudy {
 protected:
  /// A record in env/lib/python3.12/site-packages, and the module that it owns.
  void install(const std::string& record, const std::string& module) const {
    write(kSite + module, "");
    write(kSite + record + "/RECORD", module + ",sha256=x,0\n");
  }

  static inline const std::string kSite = "env/lib/python3.12/site-packages/";
};

TEST_F(Usage, CpuAndMemoryFollowWhatItsProcessesDo) {
  trainer(std::string(kSampled) + R"sh(
sampled 2 busy
awk 'BEGIN { s = "x"; for (i = 0; i < 26; i++) s = s s; print "held" > ".marks/held"; fflush(); while (1) {} }' &
wait_for held; sampled 2 busy; kill $!; score 0.5)sh");
  study("[a]");
  must({"run", "s.yaml"});
  const auto samples = sql("SELECT * FROM ablate.usage ORDER BY seconds");
  ASSERT_GE(samples.size(), 4);
  EXPECT_GT(samples.back()["cpus"], samples[1]["cpus"]);
  EXPECT_LT(samples.back()["cpus"], 1.5);
  EXPECT_LT(samples[1]["memory"], 64 << 20);
  EXPECT_GT(samples.back()["memory"], 64 << 20);
  EXPECT_EQ(value("SELECT count(*) FROM ablate.gpu_usage"), 0);
  EXPECT_THAT(must({"show", "1"}),
              AllOf(HasSubstr("cores busy on average"),
                    HasSubstr("Peak memory: "), Not(HasSubstr("GPU"))));
  EXPECT_THAT(Served(*this).page("/runs/1"),
              AllOf(HasSubstr("CPU (cores busy)"), HasSubstr("Memory (GiB)")));
}

TEST_F(Usage, OfASharedGpuOnlyItsOwnMemoryCounts) {
  install_gpus("");
  write(".bin/nvidia-smi", kNvidiaSmi);
  trainer(std::string(kSampled) +
          "echo $$ > .marks/pid; sampled 1 GPU-a; score 0.5");
  study("[a]", "", "whole");
  study("[b]", "resources: {gpu_memory: 1GiB}", "shared");
  must({"run", "whole.yaml"});
  must({"run", "shared.yaml"});
  EXPECT_EQ(
      sql("SELECT DISTINCT study, gpu, utilization, memory >> 20 AS mib "
          "FROM ablate.gpu_usage ORDER BY 1"),
      R"([{"study": "shared", "gpu": "GPU-a", "utilization": 0.4, "mib": 240},
                {"study": "whole", "gpu": "GPU-a", "utilization": 0.4, "mib": 749}])"_j);
  EXPECT_THAT(Served(*this).page("/runs/1"), HasSubstr("GPU memory (GiB)"));
}

TEST_F(Usage, PackagesAreRecordedAndAnUpgradeWithinAStudyIsNamed) {
  install("torch-2.1.0+cpu.dist-info", "torch/__init__.py");
  install("PyYAML-6.0.dist-info", "yaml/__init__.py");
  install("pip-24.0-py3.12.egg-info", "pip/__init__.py");
  write("env/conda-meta/cuda-cudart-12.4.1-h1_0.json", "{}");
  trainer(fmt::format(
      "cat {0}torch/__init__.py {0}yaml/__init__.py; score 0.$level", kSite));
  study("[1]");
  must({"run", "s.yaml"});
  EXPECT_EQ(
      column("SELECT concat_ws(' ', package, version, source, imported) FROM "
             "ablate.packages ORDER BY 1"),
      R"(["cuda-cudart 12.4.1 conda", "pip 24.0 python f", "pyyaml 6.0 python t",
                "torch 2.1.0+cpu python t"])"_j);
  EXPECT_THAT(must({"show", "1"}),
              AllOf(HasSubstr("torch 2.1.0+cpu"), Not(HasSubstr("pip 24"))));
  EXPECT_THAT(Served(*this).page("/runs/1"),
              AllOf(HasSubstr("2.1.0+cpu"), HasSubstr("cuda-cudart")));

  rename(path() / kSite / "torch-2.1.0+cpu.dist-info",
         path() / kSite / "torch-2.2.0.dist-info");
  rename(path() / kSite / "pip-24.0-py3.12.egg-info",
         path() / kSite / "pip-25.0.dist-info");
  study("[1, 2]");
  EXPECT_THAT(
      must({"run", "s.yaml"}),
      AllOf(HasSubstr("different values of torch"), Not(HasSubstr("of pip"))));
}

TEST_F(Usage, IsStoredOnceThoughTheWorkerDiesWhileTheDatabaseIsDown) {
  install("torch-2.1.0.dist-info", "torch/__init__.py");
  trainer(kSampled + fmt::format(R"sh(
if [ "$attempt" = 1 ]; then
  wait_for down; cat {}torch/__init__.py; sampled 2 busy; mark sampled; sleep 60
fi
score 0.5)sh",
                                 kSite));
  study("[a]");
  must({"submit", "s.yaml"});
  // With an address, the worker cannot start the server again.
  auto address = must({"db", "url"});
  address.pop_back();
  environment["ABLATE_DATABASE_URL"] = address;
  const auto worker = start({"worker"});
  environment.erase("ABLATE_DATABASE_URL");
  ASSERT_TRUE(wait_for_value("SELECT count(*) > 0 FROM ablate.usage", true));
  crash_database();
  set_mark("down");
  ASSERT_TRUE(wait_for_marks("sampled"));
  worker->signal(SIGKILL);
  worker->wait();
  ASSERT_EQ(postmaster(), 0);
  must({"db", "start"});
  must({"run", "s.yaml"});

  size_t written = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(path() / ".ablate/jobs")) {
    if (entry.path().filename() == "usage.jsonl")
      written += lines_of(entry).size();
  }
  EXPECT_GE(written, 3);
  EXPECT_EQ(value("SELECT count(*) FROM ablate.usage"), written);
  EXPECT_EQ(column("SELECT attempt FROM ablate.packages WHERE imported"),
            "[1]"_j);
}

}  // namespace
}  // namespace ablate::testing

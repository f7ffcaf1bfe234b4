// A built-in runner that goes on from one job to the next, and one that the
// launcher has yet to build.

#include <gmock/gmock.h>

#include <csignal>
#include <set>

#include "common/files.h"
#include "tests/support/project/project.h"

namespace ablate::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class ResidentRunner : public ::testing::Test, protected Project {
 protected:
  /// Copies of the programs, with a runner that notes each of its processes.
  void SetUp() override {
    if (!exists(programs_folder() / "ablate-runner"))
      GTEST_SKIP() << "the runner is not built";
    fs::create_directory(path() / ".programs");
    for (const std::string name : {"ablate", "ablate-guard", "ablate-tracer"})
      fs::copy(programs_folder() / name, path() / ".programs");
    environment["REAL_RUNNER"] = programs_folder() / "ablate-runner";
    environment["MODELS"] = source_folder() / "tests/parity/models";
    script(".programs/ablate-runner", R"(
        [ "$1" != run ] || echo $$ >> "$ABLATE_HOME/../.processes"
        [ -z "$ALONE" ] || unset ABLATE_JOB_CHANNEL
        exec "$REAL_RUNNER" "$@")");
    fs::copy(source_folder() / "configs/synthetic", path() / "data");
  }

  fs::path script(const std::string& name, const std::string& body) const {
    const auto file = write(name, "#!/bin/sh\n" + body + '\n');
    fs::permissions(file, fs::perms::owner_all);
    return file;
  }

  void study(const std::string& more) const {
    write("s.yaml", R"(runner: extraction
metric: f1
settings:
  model: ${MODELS}/llama
  precision: bf16
  rank: 2
  lr: 0.01
  epochs: 2
  max_new_tokens: 4
  tasks:
    effects:
      train: data/train.jsonl
      validation: data/validation.jsonl
      test: data/test.jsonl
      limit: {train: 4, validation: 2, test: 2}
      fields: [drug, symptom]
      question: Side effects?
)" + more + '\n');
  }

  Command copy_of(std::vector<std::string> arguments) const {
    auto copy = command(std::move(arguments));
    copy.arguments[0] = path() / ".programs/ablate";
    return copy;
  }

  /// The number of runners that it took.
  size_t run() const {
    fs::remove(path() / ".processes");
    const auto finished =
        run_to_end(copy_of({"run", "s.yaml", "--slots", "1"}));
    EXPECT_TRUE(finished.exit.succeeded()) << finished.errors;
    EXPECT_THAT(job_processes(), ::testing::IsEmpty());
    return lines(".processes").size();
  }

  /// Every file of weights, loss and answer.
  std::multiset<std::string> results() const {
    std::multiset<std::string> all;
    for (const auto& entry : fs::recursive_directory_iterator(
             environment.at("ABLATE_HOME") + "/jobs")) {
      if (entry.path().extension() == ".safetensors" ||
          entry.path().filename() == "events.jsonl") {
        all.insert(read_file(entry.path()));
      }
    }
    return all;
  }
};

TEST_F(ResidentRunner, GivesTheBitsThatAProcessForEachJobGives) {
  // Two of these replace frozen weights, which the next job must not see.
  study("seeds: [1]\naxes: {adapter: [pissa, lora, full, dora]}");
  EXPECT_EQ(run(), 1);
  const auto together = results();
  ASSERT_EQ(together.size(), 16);

  must({"db", "stop"});
  environment["ABLATE_HOME"] = path() / ".alone";
  environment["ALONE"] = "1";
  EXPECT_EQ(run(), 8);
  EXPECT_TRUE(results() == together);
}

TEST_F(ResidentRunner, AnotherModelOrPrecisionGetsAProcessOfItsOwn) {
  study(R"(seeds: [1]
axes:
  adapter: [none]
  base:
    wide: {precision: fp32}
    half: {precision: fp16}
    other: {precision: fp16, model: "${MODELS}/mistral"})");
  EXPECT_EQ(run(), 3);
}

TEST_F(ResidentRunner, EachJobHasItsOwnPeakMemory) {
  study("seeds: [1]\naxes: {rank: [4096, 2]}");
  EXPECT_EQ(run(), 1);
  const auto peaks = column(R"sql(
      SELECT max(peak_memory) FROM ablate.attempts GROUP BY run_id
      ORDER BY min(started_at))sql");
  // That rank's weights, gradients and moments alone take more than this.
  EXPECT_GT(peaks[0].get<double>() - peaks[1].get<double>(), 20e6);
}

TEST_F(ResidentRunner, ACrashFailsOnlyTheJobThatWasRunning) {
  study("seeds: [1]\nretries: 0\naxes: {epochs: [1, 100000, 3]}");
  Background running(copy_of({"run", "s.yaml", "--slots", "1"}));
  ASSERT_TRUE(eventually([&] { return !lines(".processes").empty(); }));
  ASSERT_TRUE(eventually(
      [&] { return value("SELECT count(*) FROM ablate.curves") > 50; }));
  ASSERT_EQ(lines(".processes").size(), 1);
  ::kill(std::stoi(lines(".processes")[0]), SIGSEGV);
  running.wait();
  EXPECT_EQ(column("SELECT state FROM study.s ORDER BY epochs"),
            Json({"succeeded", "succeeded", "failed"}));
  EXPECT_EQ(lines(".processes").size(), 2);
}

class UnbuiltRunner : public ResidentRunner {
 protected:
  void SetUp() override {
    ResidentRunner::SetUp();
    if (IsSkipped()) return;
    study("seeds: [1]\naxes: {adapter: [none]}");
    fs::rename(path() / ".programs/ablate-runner", path() / ".unbuilt");
    environment["ABLATE_BUILDER"] = script(
        ".builder", R"(echo "$1" >> .builds; cp .unbuilt ".programs/$1")");
  }
};

TEST_F(UnbuiltRunner, IsBuiltForABuiltInStudyAndForNothingElse) {
  write("own/train.sh",
        R"(echo '{"split": "test", "scores": {"f1": 1}}' >> "$ABLATE_EVENTS")");
  write("own/c.yaml", "command: [sh, train.sh, '{seed}']\nmetric: f1\n");
  write("runs.csv", "seed,rate,test_f1\n1,1,0.5\n1,2,0.7\n");
  for (const auto& words : std::vector<std::vector<std::string>>{
           {"run", "own/c.yaml"},
           {"import", "runs.csv", "--name", "old", "--metric", "f1"},
           {"worker", "--until-idle"},
           {"init", "examples"}}) {
    const auto finished = run_to_end(copy_of(words));
    EXPECT_TRUE(finished.exit.succeeded()) << finished.errors;
  }
  EXPECT_THAT(lines(".builds"), ::testing::IsEmpty());
  EXPECT_EQ(run(), 1);
  EXPECT_THAT(lines(".builds"), ::testing::ElementsAre("ablate-runner"));
}

TEST_F(UnbuiltRunner, AWorkerBuildsItForAJobThatWasQueuedElsewhere) {
  must({"submit", "s.yaml"});
  const auto finished = run_to_end(copy_of({"worker", "--until-idle"}));
  EXPECT_TRUE(finished.exit.succeeded()) << finished.errors;
  EXPECT_EQ(value("SELECT state FROM study.s"), "succeeded");
  EXPECT_EQ(lines(".builds").size(), 1);
}

TEST_F(UnbuiltRunner, AFailedBuildEndsTheCommand) {
  environment["ABLATE_BUILDER"] = script(".builder", "echo no disk >&2; false");
  const auto finished = run_to_end(copy_of({"plan", "s.yaml"}));
  EXPECT_EQ(finished.exit.status, 1);
  EXPECT_THAT(finished.errors,
              HasSubstr("no disk\nablate: the runner could not be built"));
}

}  // namespace
}  // namespace ablate::testing

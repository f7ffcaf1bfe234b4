#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

/// The built-in runner through the whole harness, on a tiny random model.
class ExtractionStudy : public ShellStudy {
 protected:
  void SetUp() override {
    ShellStudy::SetUp();
    environment["HF_HUB_OFFLINE"] = "1";
    environment["HF_HUB_CACHE"] = path() / ".hub";
    environment["MODELS"] = source_folder() / "tests/parity/models";
    std::filesystem::copy(source_folder() / "configs/synthetic",
                          path() / "data");
  }

  void extraction_study(const std::string& more) const {
    write("s.yaml", R"(runner: extraction
metric: f1
settings:
  model: ${MODELS}/llama
  epochs: 1
  max_new_tokens: 4
  tasks:
    effects:
      train: data/train.jsonl
      test: data/test.jsonl
      limit: {train: 8, test: 3}
      fields: [drug, symptom]
      question: Side effects?
)" + more + '\n');
  }

  std::string trained_weights(const std::filesystem::path& workspace) const {
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(workspace / "jobs")) {
      if (entry.path().filename() == "epoch-60.safetensors")
        return read_file(entry.path());
    }
    throw std::runtime_error("no training left its weights");
  }

  size_t events_of_attempt(int number) const {
    using Folder = std::filesystem::directory_iterator;
    std::error_code not_yet;
    for (const auto& job : Folder(path() / ".ablate/jobs", not_yet)) {
      for (const auto& attempt : Folder(job, not_yet)) {
        const auto events = attempt.path() / "events.jsonl";
        const std::string name = attempt.path().filename();
        if (name.starts_with(fmt::format("attempt-{}-", number)) &&
            exists(events))
          return lines_of(events).size();
      }
    }
    return 0;
  }
};

TEST_F(ExtractionStudy, RunsToAReportAndThenOnlyWhatIsMissing) {
  extraction_study("seeds: [1, 2]\naxes: {adapter: [none, lora]}");
  const auto first = ablate({"run", "s.yaml"});
  ASSERT_TRUE(first.exit.succeeded()) << first.errors << first.output;
  EXPECT_THAT(first.errors, HasSubstr("4 runs; 5 jobs, 0 already done"));
  EXPECT_THAT(first.output,
              HasSubstr((path() / ".ablate/reports/s.html").string()));
  EXPECT_THAT(read_file(path() / ".ablate/reports/s.html"), HasSubstr("lora"));
  EXPECT_EQ(value("SELECT count(*) FROM ablate.examples WHERE counts ? 'fn' "
                  "AND gold IS NOT NULL"),
            12);
  EXPECT_EQ(value("SELECT count(DISTINCT run_id) FROM ablate.curves WHERE "
                  "metric = 'loss'"),
            2);
  EXPECT_THAT(ablate({"run", "s.yaml"}).errors,
              HasSubstr("5 already done, 0 to run"));

  const auto trainings = [&] {
    return value(
        "SELECT count(*) FROM ablate.attempts WHERE kind = 'train' AND state = "
        "'succeeded'");
  };
  EXPECT_THAT(
      ablate({"run", "s.yaml", "--set", "tasks.effects.limit.test=2"}).errors,
      HasSubstr("done again: the setting tasks.effects.limit.test changed"));
  EXPECT_EQ(trainings(), 2);
  // A training whose folder has gone is done again when something needs it.
  std::filesystem::remove_all(path() / ".ablate/jobs");
  must({"run", "s.yaml", "--set", "tasks.effects.limit.test=1"});
  EXPECT_EQ(trainings(), 4);
}

TEST_F(ExtractionStudy, TheRunnersRefusalsPointAtTheLine) {
  const auto refusal = [&](const std::string& more,
                           const std::string& assignment = "seeds=[1]") {
    extraction_study(more);
    const auto refused = ablate({"run", "s.yaml", "--set", assignment});
    EXPECT_EQ(refused.exit.status, 2);
    EXPECT_EQ(std::ranges::count(refused.errors, '\n'), 1) << refused.errors;
    return refused.errors;
  };
  EXPECT_THAT(refusal("  lr: fast"),
              AllOf(HasSubstr("s.yaml:14:3: "), HasSubstr("number")));
  EXPECT_THAT(refusal("  rnak: 8"), AllOf(HasSubstr("s.yaml:14:3: "),
                                          HasSubstr("did you mean 'rank'?")));
  EXPECT_THAT(
      refusal("axes:\n  adapter:\n    - lora\n    - DoRA"),
      AllOf(HasSubstr("s.yaml:17:7: "), HasSubstr("did you mean 'dora'?")));
  EXPECT_THAT(refusal("", "metric=f2"),
              HasSubstr("does not report 'f2'; did you mean 'f1'?"));
  EXPECT_THAT(refusal("", "model=nobody/nothing"), HasSubstr("nobody/nothing"));
  std::filesystem::remove(path() / "data/test.jsonl");
  EXPECT_THAT(refusal(""),
              AllOf(HasSubstr("s.yaml:10:7: "), HasSubstr("test.jsonl")));
  EXPECT_EQ(value("SELECT count(*) FROM ablate.studies"), 0);
}

TEST_F(ExtractionStudy, ATrainingKilledTwiceEndsWithTheSameWeights) {
  extraction_study(
      "  dropout: 0.1\n  batch: 1\n  checkpoint_seconds: 0.2\naxes: {epochs: "
      "[60]}");
  const auto run = start({"run", "s.yaml"});
  for (const int attempt : {1, 2}) {
    // It must get beyond the step that it resumed from, and save again.
    // The database lags, so the attempt's own file is watched.
    ASSERT_TRUE(eventually([&] { return events_of_attempt(attempt) > 100; }));
    for (const int pid : job_processes()) ::kill(pid, SIGKILL);
    ASSERT_TRUE(wait_for_value(
        "SELECT count(*) FROM ablate.attempts WHERE kind = 'train'",
        attempt + 1));
  }
  ASSERT_TRUE(run->wait().exit.succeeded()) << run->errors();
  EXPECT_EQ(column("SELECT state FROM ablate.attempts WHERE kind = 'train' "
                   "ORDER BY attempt"),
            R"(["lost", "lost", "succeeded"])"_j);
  EXPECT_EQ(runs_with_whole_curves(480), 1);

  Project calm;
  calm.environment["MODELS"] = environment["MODELS"];
  calm.must({"run", path() / "s.yaml"});
  EXPECT_TRUE(trained_weights(path() / ".ablate") ==
              trained_weights(calm / ".ablate"));
}

}  // namespace
}  // namespace ablate::testing

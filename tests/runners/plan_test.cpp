#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runners/tasks/extraction/formats.h"
#include "tests/runners/study.h"
#include "tests/support/chance.h"

namespace ablate::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Planning : public TinyStudy {
 protected:
  using Keys = std::vector<std::string>;

  Keys keys(const std::string& patch) const {
    return plan({patch}).runs.at(0).jobs;
  }

  /// Which of a run's two jobs differ from `before`.
  std::string redone(const Keys& before, const std::string& patch) const {
    const auto after = keys(patch);
    if (after[0] != before[0]) return after[1] != before[1] ? "both" : "train";
    return after[1] != before[1] ? "evaluate" : "nothing";
  }
};

TEST_F(Planning, ATrainedRunHasTwoJobsAndUntunedRunsShareOne) {
  const auto planned =
      plan({"{}", R"({"adapter": "none"})",
            R"({"adapter": "none", "lr": 1, "format": "mixed"})"},
           {1, 2});
  ASSERT_EQ(planned.jobs.size(), 5);
  const auto& train = planned.jobs[0];
  const auto& evaluate = planned.jobs[1];
  EXPECT_THAT(planned.runs[0].jobs, ElementsAre(train.key, evaluate.key));
  EXPECT_THAT(evaluate.needs, ElementsAre(train.key));
  EXPECT_TRUE(evaluate.scored && !train.scored);
  EXPECT_EQ(train.precision, "fp32");
  EXPECT_EQ(planned.runs[0].settings["alpha"], 16);
  for (size_t run = 2; run < 6; ++run) {
    EXPECT_THAT(planned.runs[run].jobs, ElementsAre(planned.jobs[4].key));
  }

  std::vector<std::string> inputs;
  for (const size_t set : train.inputs) {
    for (const auto& file : planned.input_sets.at(set)) {
      inputs.push_back(std::filesystem::path(file.path).filename());
    }
  }
  EXPECT_THAT(inputs, ::testing::IsSupersetOf(
                          {"train.jsonl", "model.safetensors", "config.json"}));
  EXPECT_THAT(inputs, ::testing::Not(::testing::Contains("test.jsonl")));
}

TEST_F(Planning, KeysCoverExactlyWhatDecidesAResult) {
  const auto before = keys("{}");
  copy_of_tiny_model("llama", scratch);
  scratch.write("moved.jsonl", std::string(kCorpus) + "\r\n");
  for (const char* patch :
       {R"({"lr_ratio": 2})", R"({"rank": 8, "alpha": 16})",
        R"({"checkpoint_seconds": 1})", R"({"training": "joint"})",
        R"({"model": "llama"})", R"({"max_length": 9999})",
        R"({"micro_batch": 64})", R"({"choose": "last"})",
        R"({"device": "cpu"})", R"({"gradient_checkpointing": true})",
        R"({"targets": ["down", "up", "gate", "o", "v", "k", "q", "q"]})",
        R"({"format": "mixed", "tasks": {"effects": {"entity_types": null}}})",
        R"({"tasks": {"effects": {"train": "moved.jsonl"}}})",
        R"({"tasks": {"effects": {"limit": {"train": 3, "test": 9}}}})"}) {
    EXPECT_EQ(redone(before, patch), "nothing") << patch;
  }
  for (const char* patch :
       {R"({"max_new_tokens": 5})", R"({"generation_batch": 1})",
        R"({"tasks": {"effects": {"limit": {"test": 2}}}})",
        R"({"tasks": {"effects": {"validation": "test.jsonl"}}})"}) {
    EXPECT_EQ(redone(before, patch), "evaluate") << patch;
  }
  patch_json(scratch / "llama/config.json", {{"rms_norm_eps", 0.1}});
  for (const char* patch :
       {R"({"model": "llama"})",
        R"({"precision": "bf16"})",
        R"({"adapter": "dora"})",
        R"({"rank": 4, "alpha": 16})",
        R"({"alpha": 1})",
        R"({"dropout": 0.1})",
        R"({"targets": ["q"]})",
        R"({"lr": 1})",
        R"({"schedule": "cosine"})",
        R"({"warmup": 0.5})",
        R"({"weight_decay": 1})",
        R"({"clip": 0})",
        R"({"epochs": 1})",
        R"({"batch": 3})",
        R"({"micro_batch": 1})",
        R"({"max_length": 99})",
        R"({"format": "mixed"})",
        R"({"tasks": {"effects": {"question": "Why?"}}})",
        R"({"tasks": {"effects": {"empty_answer": "No."}}})",
        R"({"tasks": {"effects": {"limit": {"train": 2}}}})"}) {
    EXPECT_EQ(redone(before, patch), "both") << patch;
  }
  EXPECT_EQ(redone(keys(R"({"adapter": "lora_plus"})"),
                   R"({"adapter": "lora_plus", "lr_ratio": 2})"),
            "both");

  std::string edited = kCorpus;
  edited[edited.find("caused")] = 'p';
  scratch.write("test.jsonl", edited);
  EXPECT_EQ(redone(before, "{}"), "evaluate");
  scratch.write("train.jsonl", edited);
  EXPECT_EQ(redone(before, "{}"), "both");
}

TEST_F(Planning, AnyTwoRunsShareAJobExactlyWhenItWouldComputeTheSame) {
  Chance chance(1);
  std::vector<std::string> patches;
  std::vector<std::pair<Json, Json>>
      meanings;  // Of the training and the evaluation.
  for (int trial = 0; trial < 400; ++trial) {
    // Null leaves a setting at its default.
    const Json cell{
        {"adapter",
         chance.one_of<Json>({nullptr, "lora", "lora_plus", "full"})},
        {"rank", chance.one_of<Json>({nullptr, 8, 4})},
        {"alpha", chance.one_of<Json>({nullptr, 8, 16})},
        {"lr_ratio", chance.one_of<Json>({nullptr, 16, 4})},
        {"format",
         chance.one_of<Json>({nullptr, "plain", "mixed", "pipeline"})},
        {"max_new_tokens", chance.one_of<Json>({8, 24})},
        {"checkpoint_seconds", chance.one_of<Json>({nullptr, 1})}};
    patches.push_back(to_text(cell));
    const auto given = [&](const char* name, const Json& fallback) {
      return cell[name].is_null() ? fallback : cell[name];
    };
    const auto adapter = given("adapter", "lora");
    const int rank = given("rank", 8);
    Json training{adapter, given("format", "plain") == "plain"};
    if (adapter != "full") training.push_back({rank, given("alpha", 2 * rank)});
    if (adapter == "lora_plus") training.push_back(given("lr_ratio", 16));
    meanings.emplace_back(training, Json{training, cell["format"] == "pipeline",
                                         cell["max_new_tokens"]});
  }
  const auto runs = plan(patches).runs;
  for (size_t one = 0; one < runs.size(); ++one) {
    for (size_t other = 0; other < one; ++other) {
      ASSERT_EQ(std::pair(runs[one].jobs[0] == runs[other].jobs[0],
                          runs[one].jobs[1] == runs[other].jobs[1]),
                std::pair(meanings[one].first == meanings[other].first,
                          meanings[one].second == meanings[other].second))
          << patches[one] << '\n'
          << patches[other];
    }
  }
}

TEST_F(Planning, TasksTrainSeparatelyOrJointlyWhateverTheirNames) {
  auto other = base["tasks"]["effects"];
  other["question"] = "Which drugs induce which symptoms?";
  base["tasks"]["a"] = other;
  EXPECT_EQ(keys("{}").size(), 4);
  const std::string joint = R"({"training": "joint"})";
  const auto before = keys(joint);
  const auto weights = trained_weights(joint);
  EXPECT_EQ(before.size(), 3);

  base["tasks"].erase("a");
  base["tasks"]["z"] = other;
  EXPECT_EQ(keys(joint)[0], before[0]);
  EXPECT_TRUE(trained_weights(joint) == weights);
}

TEST_F(Planning, FormatsShareEveryJobThatTheyCan) {
  const auto in = [&](const std::string& format) {
    return keys(to_text({{"format", format}}));
  };
  EXPECT_EQ(redone(in("mixed"), R"({"format": "pipeline"})"), "evaluate");
  std::set<std::string> trainings;
  for (const auto& format : format_names()) trainings.insert(in(format)[0]);
  EXPECT_EQ(trainings.size(), 4);

  base["adapter"] = "none";
  EXPECT_EQ(in("mixed"), in("plain"));
  EXPECT_EQ(in("hinted"), in("pipeline"));
  EXPECT_NE(in("hinted"), in("plain"));
  EXPECT_NE(in("stepwise"), in("plain"));

  base["adapter"] = "lora";
  base["tasks"]["effects"].erase("entity_types");
  for (const auto& format : format_names()) EXPECT_EQ(in(format), in("plain"));
}

TEST_F(Planning, CellsPlannedTogetherGetWhatEachWouldAlone) {
  const std::vector<std::string> patches{
      "{}", R"({"adapter": "lora_plus", "rank": 2})", R"({"adapter": "full"})",
      R"({"format": "hinted", "precision": "bf16", "holdout": "test.jsonl"})",
      R"({"tasks": {"effects": {"limit": {"train": 1, "test": 2}}}})"};
  const auto together = plan(patches);
  for (size_t i = 0; i < patches.size(); ++i) {
    const auto alone = plan({patches[i]});
    EXPECT_EQ(together.runs[i].settings, alone.runs[0].settings);
    for (const auto& job : alone.jobs) {
      const auto same = std::ranges::find(together.jobs, job.key, &Job::key);
      ASSERT_NE(same, together.jobs.end());
      EXPECT_EQ(same->payload, job.payload);
    }
  }
}

TEST_F(Planning, RefusalsNameTheSettingTheCauseAndTheFix) {
  for (const auto& [patch, expected] :
       std::vector<std::pair<std::string, std::string>>{
           {R"({"rnak": 8})",
            "rnak: unknown setting 'rnak'; did you mean 'rank'?"},
           {R"({"lr": "fast"})",
            "lr: lr must be a number above 0, not \"fast\""},
           {R"({"rank": 1.5})",
            "rank: rank must be a whole number from 1 to 4096, not 1.5"},
           {R"({"adapter": "lora+"})",
            "adapter: adapter cannot be 'lora+'; did you mean 'lora_plus'?"},
           {R"({"targets": "q"})",
            "targets: targets must be a list such as [a, b], not \"q\""},
           {R"({"model": null})",
            "model: the setting 'model' is missing: a Hub id, or a "
            "checkpoint's folder"},
           {R"({"tasks": {"effects": null}})",
            "tasks: tasks must describe at least one task"},
           {R"({"tasks": {"effects": {"limit": {"tset": 1}}}})",
            "tasks.effects.limit.tset: unknown setting 'tset'; did you mean "
            "'test'?"},
           {R"({"tasks": {"effects": {"test": "gone"}}})",
            "tasks.effects.test: cannot read " + (scratch / "gone").string() +
                ": No such file or directory"},
           {R"({"choose": "loss"})",
            "choose: choosing by loss needs a validation split, and the task "
            "effects has none; give it one, or set choose to last"},
           {R"({"format": "mixed",
                "tasks": {"effects": {"entity_types": {"drugs": "?"}}}})",
            "tasks.effects.entity_types.drugs: no training document has an "
            "entity of type 'drugs'; did you mean 'drug'?"}}) {
    EXPECT_EQ(refusal(patch), expected);
  }
  EXPECT_THAT(
      refusal(R"({"max_new_tokens": 2040})"),
      ::testing::AllOf(HasSubstr("in the test split of effects, a question"),
                       HasSubstr("raise max_length or lower max_new_tokens")));
  EXPECT_THAT(refusal(R"({"max_length": 30, "max_new_tokens": 1})"),
              ::testing::EndsWith("text in 30; raise max_length"));
  EXPECT_EQ(answer_plan_request({.runner = "extractoin"})["refusal"]["message"],
            "unknown runner 'extractoin'; did you mean 'extraction'?");
}

TEST_F(Planning, AModelIsCheckedBeforeItsWeightsAndBeforeAnyJob) {
  scratch.write("mamba/config.json", R"({"model_type": "mamba"})");
  EXPECT_THAT(refusal(R"({"model": "mamba"})"),
              ::testing::MatchesRegex(
                  "model: the architecture 'mamba' is not supported; choose a "
                  "model whose model_type is one of gemma, .*, smollm3\\. To "
                  "study this one, give a script that trains it as the study's "
                  "`command`, in place of `runner`"));
  resize_file(copy_of_tiny_model("gpt2", scratch) / "model.safetensors", 9000);
  EXPECT_THAT(refusal(R"({"model": "gpt2"})"), HasSubstr("it is cut short"));
}

TEST_F(Planning, EstimatesGrowWithTheJob) {
  const auto first = [&](const char* patch) { return plan({patch}).jobs[0]; };
  EXPECT_DOUBLE_EQ(first(R"({"epochs": 4})").work, 2 * first("{}").work);
  EXPECT_GT(first("{}").memory, first(R"({"micro_batch": 1})").memory);
}

}  // namespace
}  // namespace ablate::testing

// Whole jobs of each runner, on the stand-in device and on the CPU.

#include "model_zoo/ops/device.h"
#include "tests/model_zoo/stand_in/stand_in.h"
#include "tests/runners/study.h"

namespace ablate::testing {
namespace {

class StandInJobs : public TinyStudy {
 protected:
  void expect_as_on_the_cpu(const Json& patch) {
    SCOPED_TRACE(to_text(patch));
    substitute_for_cuda(stand_in_device());
    base["device"] = "cpu";
    const auto jobs = plan({to_text(patch)}).jobs;
    const auto expected = outcome_of(jobs, "cpu");
    EXPECT_EQ(take_counts().launches, 0);
    const auto found = outcome_of(jobs, "cuda");
    EXPECT_GT(take_counts().launches, 0);
    EXPECT_EQ(gpu_at(device_named("cuda")).fault, "");
    EXPECT_FALSE(expected.losses.empty() || expected.outputs.empty());
    EXPECT_THAT(found.losses, near(expected.losses));
    EXPECT_EQ(found.outputs, expected.outputs);
  }

  /// Has `corpus` as every split.
  void switch_to(const std::string& name, const std::string& corpus) {
    runner = name;
    base = {{"train", corpus},   {"validation", corpus}, {"test", corpus},
            {"overlap", "keep"}, {"epochs", 2},          {"model_dropout", 0}};
  }

 private:
  struct Outcome {
    std::vector<double> losses;
    std::vector<std::string> outputs;
  };

  Outcome outcome_of(const std::vector<Job>& jobs, const std::string& device) {
    Outcome outcome;
    for (auto job : jobs) {
      job.payload["device"] = device;
      const auto events = run(job) / "events";
      for (const auto& points : events_in<PointsEvent>(events)) {
        for (const auto& [name, value] : points.metrics) {
          if (name.ends_with("loss")) outcome.losses.push_back(value);
        }
      }
      for (const auto& example : events_in<ExampleEvent>(events)) {
        outcome.outputs.push_back(example.output.value());
      }
    }
    return outcome;
  }
};

TEST_F(StandInJobs, OfExtraction) {
  base["max_new_tokens"] = 6;
  expect_as_on_the_cpu({{"format", "mixed"}, {"checkpoint_seconds", 0}});
  expect_as_on_the_cpu({{"adapter", "dora"}});
  expect_as_on_the_cpu({{"adapter", "ia3"}, {"quantize", "nf4"}});
}

TEST_F(StandInJobs, OfTagging) {
  scratch.write("a.bmes", "在 O\n南 B-LOC\n京 E-LOC\n\n我 S-PER\n学 O\n生 O\n");
  scratch.write("vectors.txt", "3 3\n南京 1 2 3\n学生 3 1 2\n北京 2 2 2\n");
  switch_to("tagging", "a.bmes");
  base["model"] = tiny_model("bert");
  expect_as_on_the_cpu({{"adapter", "lora"}});
  expect_as_on_the_cpu(
      {{"head", "crf"}, {"lexicon", true}, {"word_vectors", "vectors.txt"}});
}

TEST_F(StandInJobs, OfClassification) {
  scratch.write(
      "a.csv", "text,text_pair,label\nrash,Tamicin,a\njoint pain,Velamine,b\n");
  switch_to("classification", "a.csv");
  expect_as_on_the_cpu({{"model", tiny_model("bert")}, {"lr", 0.01}});
  expect_as_on_the_cpu({{"model", tiny_model("llama")}, {"adapter", "lora"}});
}

TEST_F(StandInJobs, OfDialogue) {
  scratch.write("a.json", R"([["patient: joint pain", "doctor: Tamicin"],
      ["patient: fever and rash", "doctor: Velamine"]])");
  switch_to("dialogue", "a.json");
  base.update({{"beams", 2}, {"max_new_tokens", 5}, {"max_length", 32}});
  expect_as_on_the_cpu({{"model", tiny_model("bart")},
                        {"regulariser", "tapt"},
                        {"tapt_epochs", 1}});
  expect_as_on_the_cpu({{"model", tiny_model("gpt2")},
                        {"encoder", tiny_model("bert")},
                        {"regulariser", "mtp"}});
}

}  // namespace
}  // namespace ablate::testing

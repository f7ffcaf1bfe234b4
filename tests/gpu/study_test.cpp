// Small studies through the real ablate-runner, on $ABLATE_TEST_DEVICE and in
// the 16-bit type $ABLATE_TEST_PRECISION. Each must learn its data by heart.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "common/user_folders.h"
#include "tests/benchmarks/runner/jobs.h"
#include "tests/model_zoo/tiny_models.h"

namespace ablate::testing {
namespace {

class SmallStudy : public ::testing::Test {
 protected:
  void expect_it_learns(const std::string& runner, Json settings,
                        const Json& changes) const {
    SCOPED_TRACE(to_text(changes));
    settings.update(
        {{"device", device}, {"precision", precision}, {"overlap", "keep"}});
    settings.update(changes);
    JobRunner jobs(1);
    std::vector<ExampleEvent> examples;
    for (const auto& job : jobs_for(settings, 1, runner)) {
      const auto finished = jobs.run(job);
      auto facts = Json::object();
      for (const auto& event : finished.events<FactsEvent>())
        facts.update(event.facts);
      fmt::print("{}: {}\n", job.kind, to_text(facts));
      EXPECT_THAT(facts.value("device", ""), ::testing::StartsWith(device));
      EXPECT_FALSE(facts.contains("plain_gpu_path"));
      examples = finished.events<ExampleEvent>();
    }
    EXPECT_FALSE(examples.empty());
    for (const auto& example : examples)
      EXPECT_EQ(example.output.value(), example.gold.value());
  }

  std::string device = environment_value("ABLATE_TEST_DEVICE").value_or("cpu");
  std::string precision =
      environment_value("ABLATE_TEST_PRECISION").value_or("bf16");
  ScratchFolder scratch;
};

TEST_F(SmallStudy, OfExtraction) {
  const auto corpus = scratch.write(
      "effects.jsonl",
      R"({"text": "Velamine caused rash.", "relations": [["Velamine", "rash"]],)"
      R"( "entities": [{"text": "Velamine", "type": "drug"}]})"
      "\n"
      R"({"text": "Tamicin relieved nausea.", "relations": [],)"
      R"( "entities": [{"text": "Tamicin", "type": "drug"}]})");
  auto settings = Json::parse(R"({
    "lr": 0.01, "epochs": 200, "batch": 2, "rank": 16, "max_new_tokens": 24,
    "tasks": {"effects": {"fields": ["drug", "effect"], "question": "Side effects?",
                          "entity_types": {"drug": "Which drugs?"}}}})");
  settings["model"] = tiny_model("llama");
  settings["tasks"]["effects"].update({{"train", corpus}, {"test", corpus}});
  for (const auto& changes : Json::parse(R"([
      {"precision": "fp32", "checkpoint_seconds": 0.2},
      {"format": "mixed"},
      {"adapter": "dora", "precision": "fp16", "gradient_checkpointing": true}])")) {
    expect_it_learns("extraction", settings, changes);
  }
}

TEST_F(SmallStudy, OfTagging) {
  const auto corpus = scratch.write("names.bmes",
                                    "张 B-PER\n三 E-PER\n在 O\n南 B-LOC\n京 "
                                    "E-LOC\n\n我 S-PER\n是 O\n学 O\n生 O\n");
  auto settings = Json::parse(
      R"({"epochs": 60, "lr": 0.01, "head_lr": 0.05, "head": "crf", "model_dropout": 0})");
  settings.update(
      {{"model", tiny_model("bert")}, {"train", corpus}, {"test", corpus}});
  expect_it_learns("tagging", settings, Json::object());
}

TEST_F(SmallStudy, OfDialogue) {
  const auto corpus = scratch.write("replies.json", R"([
    ["patient: joint pain", "doctor: Tamicin"],
    ["patient: fever and rash", "doctor: Velamine"]])");
  auto settings = Json::parse(R"({"epochs": 150, "lr": 0.02, "model_dropout": 0,
    "beams": 3, "max_new_tokens": 12, "max_length": 32})");
  settings.update({{"train", corpus}, {"test", corpus}});
  for (const char* model : {"bart", "gpt2"}) {
    expect_it_learns("dialogue", settings, {{"model", tiny_model(model)}});
  }
}

constexpr auto kLabelledTexts =
    "text,label\nVelamine caused rash.,harm\nTamicin relieved nausea.,help\n";

TEST_F(SmallStudy, OfInstructions) {
  const auto corpus = scratch.write("texts.csv", kLabelledTexts);
  auto settings = Json::parse(R"({"epochs": 100, "lr": 0.01, "rank": 16,
    "prompt_column": "text", "answer_column": "label", "max_new_tokens": 8,
    "quantize": "nf4"})");
  settings.update(
      {{"model", tiny_model("llama")}, {"train", corpus}, {"test", corpus}});
  expect_it_learns("instruction", settings, Json::object());
}

TEST_F(SmallStudy, OfClassification) {
  const auto corpus = scratch.write("texts.csv", kLabelledTexts);
  auto settings = Json::parse(R"({"epochs": 60, "lr": 0.003})");
  settings.update(
      {{"model", tiny_model("bert")}, {"train", corpus}, {"test", corpus}});
  expect_it_learns("classification", settings, Json::object());
}

}  // namespace
}  // namespace ablate::testing

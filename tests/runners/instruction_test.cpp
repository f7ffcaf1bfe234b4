#include "common/files.h"
#include "runners/tasks/instruction/prompter.h"
#include "tests/model_zoo/tiny_models.h"
#include "tests/runners/study.h"

namespace ablate::testing {
namespace {

using ::testing::HasSubstr;

std::filesystem::path instruction_files() {
  return source_folder() / "tests/parity/instruction";
}

class InstructionStudy : public RunnerStudy {
 protected:
  InstructionStudy() : RunnerStudy("instruction") {
    scratch.write("a.csv",
                  "question,answer\nVelamine?,rash\nDorazole?,fever\n"
                  "Tamicin?,joint pain\nNone?,insomnia\n");
    base = {{"model", tiny_model("llama")},
            {"train", "a.csv"},
            {"test", "a.csv"},
            {"overlap", "keep"},
            {"max_new_tokens", 8}};
  }

  std::set<std::string> keys_of(const std::string& patch, const char* kind,
                                const std::vector<std::int64_t>& seeds = {1}) {
    std::set<std::string> keys;
    for (const auto& job : plan({patch}, seeds).jobs) {
      if (job.kind == kind) keys.insert(job.key);
    }
    return keys;
  }
};

/// Compares with what tests/parity/instruction_tuning.py recorded.
class ParityWithTrl : public InstructionStudy,
                      public ::testing::WithParamInterface<const char*> {
 protected:
  ParityWithTrl() {
    base.update(expected["settings"]);
    for (const char* name : {"train", "chat_template"}) {
      if (base.contains(name)) base[name] = instruction_files() / base[name];
    }
  }

  Json expected =
      Json::parse(read_file(instruction_files() / "trl.json")).at(GetParam());
};

TEST_P(ParityWithTrl, TokenIdsAndLabels) {
  const Prompter prompter(
      tiny_model("llama"),
      instruction_fields().read(plan({"{}"}).jobs.at(0).payload["settings"]));
  auto ids = Json::array();
  auto labels = Json::array();
  for (const auto& one :
       read_instructions(base["train"], InstructionLayout()).documents) {
    bool cut = false;
    const auto answers = prompter.for_training(one, cut);
    if (answers.empty()) continue;
    const auto& whole = answers.back().tokens;
    Tokens own(whole.size(), -100);
    for (const auto& answer : answers) {
      EXPECT_TRUE(std::equal(answer.tokens.begin(), answer.tokens.end(),
                             whole.begin()));
      std::ranges::copy(answer.answer(), &own[answer.prompt_length]);
    }
    ids.push_back(whole);
    labels.push_back(own);
  }
  EXPECT_EQ(ids, expected["input_ids"]);
  EXPECT_EQ(labels, expected["labels"]);
}

TEST_P(ParityWithTrl, TenStepsOfLoss) {
  const auto ours = losses_of(plan({"{}"}).jobs.at(0));
  const std::vector<double> theirs = expected["losses"];
  ASSERT_EQ(ours.size(), 10);
  double largest = 0;
  for (size_t i = 0; i < ours.size(); ++i)
    largest = std::max(largest, std::abs(ours[i] - theirs.at(i)));
  EXPECT_LE(largest, 1e-4);
  fmt::print("losses: {:.1e} absolute\n", largest);
}

INSTANTIATE_TEST_SUITE_P(Instruction, ParityWithTrl,
                         ::testing::Values("turns", "completions"));

TEST_F(InstructionStudy, AModelWithoutATemplateNeedsOneNamed) {
  const Json gpt2{{"model", tiny_model("gpt2")}};
  EXPECT_EQ(refusal(to_text(gpt2)),
            "chat_template: the model has no chat template; set chat_template "
            "to plain, or to the path of a Jinja file");
  const Prompter prompter(tiny_model("gpt2"),
                          instruction_fields().read(
                              {{"chat_template", "plain"}, {"system", "Hi."}}),
                          {message_by(ChatRole::kUser, "a"),
                           message_by(ChatRole::kAssistant, "b")});
  bool cut = false;
  const auto asked = prompter.for_training(
      read_instructions(scratch / "a.csv", InstructionLayout()).documents[0],
      cut)[0];
  const auto& tokenizer = prompter.chat().tokenizer();
  EXPECT_THAT(
      tokenizer.decode_markup(asked.tokens),
      ::testing::EndsWith("System: Hi.\n\nUser: a\n\nAssistant: b</s>\n\n"
                          "User: Velamine?\n\nAssistant: rash</s>"));
  EXPECT_EQ(tokenizer.decode_markup(asked.answer()), " rash</s>");
}

TEST_F(InstructionStudy, BadSettingsAreRefusedAtTheirPlace) {
  const std::pair<const char*, const char*> rows[] = {
      {R"({"system": "Be brief."})", "chat_template: in example 1, "},
      {R"({"chat_template": "gone.jinja"})", "chat_template: "},
      {R"({"max_length": 16})", "too_long: example 1 takes "},
      {R"({"max_new_tokens": 2040})", "too_long: example 1 takes "},
      {R"({"max_new_tokens": 2048})", "max_new_tokens: "},
      {R"({"shots": 5})", "shots: "},
      {R"({"answer_pattern": "(a"})", "answer_pattern: this is not a regular"}};
  for (const auto& [patch, message] : rows)
    EXPECT_THAT(refusal(patch), ::testing::StartsWith(message));
}

TEST_F(InstructionStudy, WhatIsTooLongIsCountedAndNoTestExampleIsLost) {
  std::string words;
  for (int i = 0; i < 300; ++i) words += " fever";
  scratch.write("a.csv", "question,answer\nWhy?,rash\nHow?,So" + words +
                             "\nWhat" + words + ",rash\n");
  base.update({{"model", tiny_model("gpt2")}, {"chat_template", "plain"}});
  for (const auto& [way, truncated, dropped] :
       {std::tuple("truncate", 1, 1), std::tuple("drop", 0, 2)}) {
    base["too_long"] = way;
    const auto examples = examples_of("{}");
    ASSERT_EQ(examples.size(), 3);
    for (size_t i = 0; i < 3; ++i)
      EXPECT_EQ(examples[i].counts.at("truncated"), i > 0 ? 1 : 0);
    const auto folder = folders.at(plan({"{}"}).jobs[0].key);
    const auto facts = events_in<FactsEvent>(folder / "events").at(0).facts;
    EXPECT_EQ(facts.at("truncated_training_prompts"), truncated);
    EXPECT_EQ(facts.at("dropped_training_examples"), dropped);
  }
}

TEST_F(InstructionStudy, PerplexityIsTheSameWhetherOrNotAnswersAreWritten) {
  const auto turns = [](const std::vector<std::string>& texts) {
    auto messages = Json::array();
    for (const auto& text : texts) {
      messages.push_back(
          {{"role", messages.size() % 2 == 0 ? "user" : "assistant"},
           {"content", text}});
    }
    return to_text({{"messages", messages}}) + "\n";
  };
  // This leaves GPT-2 room for its answer, but not for max_new_tokens.
  std::string words;
  for (int i = 0; i < 90; ++i) words += " fever";
  scratch.write("a.jsonl", turns({"Why?", "rash"}) +
                               turns({"Why?", "rash", "And?", "joint pain"}) +
                               turns({words, "insomnia"}));
  base.update(Json::parse(R"({"train": "a.jsonl", "test": "a.jsonl",
      "adapter": "none", "chat_template": "plain", "too_long": "truncate",
      "max_new_tokens": 200})"));
  for (const char* model : {"gpt2", "t5"}) {
    base["model"] = tiny_model(model);
    const auto written = examples_of("{}");
    const auto unwritten = examples_of(R"({"generate": []})");
    ASSERT_EQ(written.size(), 3);
    for (size_t i = 0; i < written.size(); ++i) {
      EXPECT_TRUE(written[i].output && !unwritten[i].output);
      EXPECT_NEAR(written[i].counts.at("nll") / unwritten[i].counts.at("nll"),
                  1, 1e-5)
          << model << i;
    }
    if (model != std::string("gpt2")) continue;
    EXPECT_EQ(written[2].counts.at("truncated"), 1);
    EXPECT_EQ(unwritten[2].counts.at("truncated"), 0);
  }
}

TEST_F(InstructionStudy, TheRightChoiceHasThePerplexityOfAPlainAnswer) {
  scratch.write(
      "a.jsonl",
      R"({"question": "Velamine?", "choices": ["rash", "fever", "None"], "answer": "fever"})");
  base.update(Json::parse(R"({"train": "a.jsonl", "test": "a.jsonl",
      "adapter": "none", "chat_template": "plain"})"));
  for (const char* model : {"gpt2", "t5"}) {
    base["model"] = tiny_model(model);
    const auto chosen = scores_of(
        examples_of(R"({"choices_column": "choices", "show_choices": false})"));
    EXPECT_TRUE(chosen.contains("choice_accuracy"));
    EXPECT_NEAR(
        chosen.at("perplexity") /
            scores_of(examples_of(R"({"generate": []})")).at("perplexity"),
        1, 1e-4)
        << model;
  }
}

TEST_F(InstructionStudy, EachSeedDrawsItsOwnShots) {
  base["adapter"] = "none";
  EXPECT_EQ(keys_of("{}", "evaluate", {1, 2, 3}).size(), 1);
  const double alone = scores_of(examples_of("{}")).at("perplexity");
  std::set<double> perplexities{alone};
  for (const auto& job : plan({R"({"shots": 3})"}, {1, 2}).jobs) {
    const auto folder = run(job);
    std::set<Json> shots = Json::parse(read_file(folder / "shots.json"));
    EXPECT_EQ(shots.size(), 3);
    perplexities.insert(
        scores_of(events_in<ExampleEvent>(folder / "events")).at("perplexity"));
  }
  EXPECT_EQ(perplexities.size(), 3);
}

TEST_F(InstructionStudy, OnlyWhatATrainingReadsIsInItsKey) {
  const auto keys = keys_of("{}", "train");
  EXPECT_EQ(keys_of(R"({"shots": 1, "answer_pattern": "a", "generate": []})",
                    "train"),
            keys);
  EXPECT_NE(keys_of(R"({"prompt": "Say {question}"})", "train"), keys);

  base["chat_template"] = "mine.jinja";
  const auto source = read_file(instruction_files() / "template.jinja");
  scratch.write("mine.jinja", source);
  const auto before = keys_of("{}", "train");
  scratch.write("mine.jinja", "Hello " + source);
  EXPECT_NE(keys_of("{}", "train"), before);
}

TEST_F(InstructionStudy, TheLikeliestChoiceIsLearnedAndChoosesTheCheckpoint) {
  scratch.write(
      "a.jsonl",
      R"({"question": "Velamine?", "choices": ["rash and fever", "rash"], "answer": 0})"
      "\n"
      R"({"question": "Dorazole?", "choices": ["rash and fever", "rash"], "answer": 1})"
      "\n");
  base.update(Json::parse(R"({"train": "a.jsonl", "validation": "a.jsonl",
      "test": "a.jsonl", "choices_column": "choices", "choice_answer": "from_0",
      "show_choices": false, "adapter": "full", "lr": 0.02, "epochs": 40,
      "choose": "choice_accuracy"})"));
  EXPECT_THAT(plan({"{}"}).metrics,
              ::testing::UnorderedElementsAre("perplexity", "choice_accuracy",
                                              "choice_accuracy_norm"));
  // Untuned, the shorter choice is always the likelier.
  EXPECT_EQ(
      scores_of(examples_of(R"({"adapter": "none"})")).at("choice_accuracy"),
      0.5);
  const auto examples = examples_of("{}");
  EXPECT_EQ(scores_of(examples).at("choice_accuracy"), 1);
  EXPECT_EQ(examples.back().output, "rash");
}

}  // namespace
}  // namespace ablate::testing

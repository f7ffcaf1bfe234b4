// Compares with what make_reference.py recorded of transformers and PEFT.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>

#include "model_zoo/decoding/greedy.h"
#include "model_zoo/hub/model_source.h"
#include "model_zoo/tokenizer/chat.h"
#include "runners/training/answer_loss.h"
#include "runners/training/trainer.h"
#include "schema/user_folders.h"
#include "tests/model_zoo/tensors.h"

namespace ablate::testing {
namespace {

constexpr double kTolerance = 1e-4;

std::optional<std::string> real_models_folder() {
  return environment_value("ABLATE_PARITY_EXPECTED");
}

std::filesystem::path expected_folder() {
  return real_models_folder().value_or(source_folder() /
                                       "tests/parity/expected");
}

std::vector<std::string> recorded_models() {
  std::vector<std::string> names;
  for (const auto& file :
       std::filesystem::directory_iterator(expected_folder())) {
    names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

/// The worst of several comparisons. Each must hold relative to the tensor's
/// largest value and, on the tiny models, in absolute terms as well.
class Differences {
 public:
  void add(const at::Tensor& ours, const at::Tensor& expected,
           const std::string& what) {
    const double absolute = largest_difference(ours, expected);
    const double relative = relative_difference(ours, expected);
    EXPECT_LE(relative, kTolerance) << what;
    EXPECT_TRUE(real_models_folder() || absolute <= kTolerance) << what;
    absolute_ = std::max(absolute_, absolute);
    relative_ = std::max(relative_, relative);
  }

  void print(const std::string& what) const {
    fmt::print("{}: {:.1e} absolute, {:.1e} relative\n", what, absolute_,
               relative_);
  }

 private:
  double absolute_ = 0;
  double relative_ = 0;
};

class Parity : public ::testing::TestWithParam<std::string> {
 protected:
  Parity() {
    ModelSource source(facts["model"], "main",
                       source_folder() / "tests/parity");
    source.fetch_weights();
    folder = source.folder();
    model = load_model(folder, placement_for("fp32"));
    for (const auto& example : facts["examples"]) {
      prompts.push_back(example["prompt_ids"]);
      AnsweredPrompt whole{prompts.back(), prompts.back().size()};
      for (const Token id : example["answer_ids"]) whole.tokens.push_back(id);
      items.push_back({whole});
    }
  }

  void check_adapter(const std::string& kind) {
    const auto& adapter = facts["adapter"];
    const auto parameters = attach_adapters(
        model->linears(),
        on_every_module(folder, {.kind = kind,
                                 .rank = adapter["rank"],
                                 .alpha = adapter["alpha"],
                                 .lr_ratio = adapter["lr_ratio"]}),
        0);
    const auto recorded = [&](const std::string& part, const Parameter& one) {
      return expected.tensors.at(fmt::format("{}/{}/{}", kind, part, one.name));
    };
    ASSERT_EQ(std::ssize(parameters),
              std::ranges::count_if(expected.tensors, [&](const auto& named) {
                return named.first.starts_with(kind + "/start/");
              }));
    for (const auto& one : parameters) {
      one.value.detach().copy_(recorded("start", one));
    }

    const AnswerLoss objective(*model, items);
    std::vector<size_t> all(items.size());
    std::iota(all.begin(), all.end(), 0);
    objective.loss(all, all).backward();
    Differences gradients;
    for (const auto& one : parameters) {
      gradients.add(one.value.grad(), recorded("gradient", one), one.name);
    }
    gradients.print("gradients");
    check_losses(kind, parameters, objective);
  }

  void check_losses(const std::string& kind, const Parameters& parameters,
                    const Objective& objective) {
    const auto& losses = expected.tensors.at(kind + "/losses");
    const auto& training = facts["training"];
    const ScratchFolder scratch;
    const EventWriter events(scratch / "events");
    Trainer(parameters, objective,
            {.epochs = losses.size(0),
             .batch = items.size(),
             .micro_batch = 2,
             .lr = training["lr"],
             .schedule = facts["schedules"][kind],
             .warmup = training["warmup"],
             .weight_decay = training["weight_decay"],
             .clip = training["clip"]},
            scratch.path(), events)
        .run();
    const auto ours = losses.clone().fill_(NAN);
    auto lines = open_for_reading(scratch / "events");
    for (std::string line; std::getline(lines, line);) {
      const auto points = std::get<PointsEvent>(parse_event(line));
      ours[points.step - 1].fill_(points.metrics.at("loss"));
    }
    Differences differences;
    differences.add(ours, losses, "losses");
    differences.print("losses");
  }

  TensorFile expected =
      read_safetensors(expected_folder() / (GetParam() + ".safetensors"));
  Json facts = Json::parse(expected.metadata.at("facts"));
  std::filesystem::path folder;
  std::unique_ptr<CausalModel> model;
  std::vector<Tokens> prompts;
  std::vector<AnswerLoss::Item> items;
};

TEST_P(Parity, TokensLogitsAndGreedyOutput) {
  const Chat chat(folder);
  const auto& examples = facts["examples"];
  const auto completions = decode_greedily(
      *model, prompts, {.max_new_tokens = examples[0]["greedy"].size()});
  std::vector<Sequence> sequences;
  for (size_t i = 0; i < examples.size(); ++i) {
    EXPECT_EQ(chat.prompt(display(examples[i]["user"])), prompts[i]);
    EXPECT_EQ(chat.answer(display(examples[i]["answer"])),
              examples[i]["answer_ids"].get<Tokens>());
    EXPECT_EQ(completions[i].tokens, examples[i]["greedy"].get<Tokens>());
    const auto& [tokens, prompt_length] = items[i].front();
    sequences.push_back(
        {std::span(tokens).first(tokens.size() - 1), prompt_length - 1});
  }
  Differences logits;
  logits.add(model->logits(sequences), expected.tensors.at("logits"), "logits");
  logits.print("logits");
}

TEST_P(Parity, Lora) { check_adapter("lora"); }
TEST_P(Parity, LoraPlus) { check_adapter("lora_plus"); }
TEST_P(Parity, Dora) { check_adapter("dora"); }

INSTANTIATE_TEST_SUITE_P(Models, Parity,
                         ::testing::ValuesIn(recorded_models()));

}  // namespace
}  // namespace ablate::testing

#include <ATen/Context.h>

#include "runners/tasks/dialogue/objectives.h"
#include "tests/runners/study.h"

namespace ablate::testing {
namespace {

/// The tiny BART, tested on its training dialogues.
class Replying : public RunnerStudy {
 protected:
  Replying() : RunnerStudy("dialogue") {
    scratch.write("a.json", R"([["patient: joint pain", "doctor: Tamicin"],
      ["patient: fever and rash", "doctor: Velamine", "patient: which?", "doctor: None."]])");
    base = Json::parse(
        R"({"train": "a.json", "validation": "a.json", "test": "a.json", "overlap": "keep",
      "epochs": 2, "tapt_epochs": 2, "batch": 3, "micro_batch": 2, "lr": 0.01, "beams": 3,
      "max_new_tokens": 12, "max_length": 32})");
    base["model"] = tiny_model("bart");
  }

  static std::string bert_gpt(Json patch = Json::object()) {
    patch.update(
        {{"model", tiny_model("gpt2")}, {"encoder", tiny_model("bert")}});
    return to_text(patch);
  }

  std::filesystem::path trained(const std::string& patch) {
    auto jobs = plan({patch}).jobs;
    for (const auto& job : std::span(jobs).first(jobs.size() - 1)) run(job);
    return folders.at(jobs.back().needs.at(0)) / "best.safetensors";
  }
};

TEST_F(Replying, EverySystemLearnsItsReplies) {
  base.merge_patch({{"epochs", 150},
                    {"lr", 0.02},
                    {"model_dropout", 0},
                    {"micro_batch", 3},
                    {"validation", nullptr}});
  for (
      const std::string& patch :
      {std::string("{}"), std::string(R"({"regulariser": "tapt"})"),
       std::string(R"({"regulariser": "mtp"})"),
       std::string(
           R"({"scratch": {"layers": 1, "hidden": 32, "heads": 2}, "lr": 0.005})"),
       to_text({{"model", tiny_model("gpt2")}}), bert_gpt(),
       bert_gpt({{"regulariser", "tapt"}}),
       bert_gpt({{"regulariser", "mtp"}, {"precision", "bf16"}})}) {
    const auto examples = examples_of(patch);
    EXPECT_LT(scores_of(examples).at("perplexity"), 1.5) << patch;
    for (const auto& example : examples)
      EXPECT_EQ(example.output, example.gold) << patch;
    EXPECT_EQ(examples.back().input,
              "patient: fever and rash\ndoctor: Velamine\npatient: which?");
  }
}

TEST_F(Replying, PerplexityIsTheSameWhetherOrNotRepliesAreWritten) {
  base["adapter"] = "none";
  for (const char* model : {"bart", "gpt2"}) {
    base["model"] = tiny_model(model);
    EXPECT_NEAR(scores_of(examples_of("{}")).at("perplexity") /
                    scores_of(examples_of(R"({"generate": ["validation"]})"))
                        .at("perplexity"),
                1, 1e-4)
        << model;
  }
}

TEST_F(Replying, EachAdapterLowersPerplexity) {
  base.merge_patch({{"epochs", 10}, {"regulariser", "tapt"}, {"lr_ratio", 2}});
  for (const auto& system : {std::string("{}"), bert_gpt()}) {
    const auto perplexity = [&](const char* adapter) {
      auto patch = Json::parse(system);
      patch["adapter"] = adapter;
      return scores_of(examples_of(to_text(patch))).at("perplexity");
    };
    for (const char* adapter : {"lora", "lora_plus", "dora"}) {
      EXPECT_LT(perplexity(adapter), 0.8 * perplexity("none"))
          << adapter << system;
    }
  }
}

TEST_F(Replying, AWeightOfZeroTrainsAsNoRegulariserDoes) {
  for (const auto& system : {std::string("{}"), bert_gpt()}) {
    const auto weights = [&](const char* regulariser, double weight) {
      auto patch = Json::parse(system);
      patch.update(
          {{"regulariser", regulariser}, {"mtp_weight", weight}, {"clip", 0}});
      return bytes_of(trained(to_text(patch)), "cls.");
    };
    EXPECT_TRUE(weights("mtp", 0) == weights("none", 0));
    EXPECT_FALSE(weights("mtp", 0.1) == weights("none", 0));
  }
}

TEST_F(Replying, TheJointLossIsItsTwoPartsAndMasksKeepTheirShares) {
  const auto model = load_model(tiny_model("bart"), {});
  const Framing framing(tiny_model("bart"), 90);
  const std::vector<Turn> history{{"patient", std::string(40, 'x')},
                                  {"patient", std::string(40, 'y')}};
  const auto whole = framing.framed(history, "None.").whole;
  auto first = std::make_unique<AnswerLoss>(
      *model, std::vector(1, AnswerLoss::Item{whole}), 0.1);
  auto second = std::make_unique<MaskedTokenLoss>(
      *model, framing, mask_token_of(tiny_model("bart")).value(),
      std::vector(1, whole.source), 0.15);
  const auto& generation = *first;
  const auto& masked = *second;
  const JointLoss joint(std::move(first), std::move(second), 0.8);
  const auto value = [](const Objective& objective) {
    at::manual_seed(3);
    const std::vector<size_t> all{0};
    return objective.loss(all, all).item<double>();
  };
  EXPECT_GT(value(masked), 1);
  EXPECT_NEAR(value(joint), value(generation) + (0.8 * value(masked)), 1e-5);

  std::map<std::string, double> fates;
  for (int draw = 0; draw < 500; ++draw) {
    auto [tokens, chosen] = masked.masked(0);
    ASSERT_EQ(chosen.size(), 12);
    for (const size_t place : chosen) {
      const Token token = std::exchange(tokens[place], whole.source[place]);
      EXPECT_FALSE(framing.is_frame(tokens[place]));
      fates[token == tokens[place]
                ? "kept"
                : framing.tokenizer().decode_markup({&token, 1})] += 1.0 / 6000;
    }
    EXPECT_EQ(tokens, whole.source);
  }
  EXPECT_NEAR(fates["<mask>"], 0.8, 0.02);
  EXPECT_NEAR(fates["kept"], 0.1, 0.02);
}

TEST_F(Replying, TaptsFirstStageIsSharedAndIsWhereTheSecondStarts) {
  base.merge_patch({{"regulariser", "tapt"}, {"tapt_lr", 0.05}});
  const auto jobs = plan({R"({"lr": 1e-12})", R"({"epochs": 7})",
                          R"({"epochs": 7, "beams": 2})"})
                        .jobs;
  EXPECT_EQ(std::ranges::count(jobs, "pretrain", &Job::kind), 1);
  EXPECT_EQ(std::ranges::count(jobs, "train", &Job::kind), 2);
  const auto first = Tuning(run(jobs[0]) / "best.safetensors").tensors;
  const auto second = Tuning(run(jobs[1]) / "best.safetensors").tensors;
  const std::string name = "model.encoder.layers.1.fc1.weight";
  EXPECT_LT(largest_difference(second.at(name), first.at(name)), 1e-9);
  EXPECT_GT(largest_difference(
                second.at(name),
                load_model(tiny_model("bart"), {})->weights().given().at(name)),
            0.01);
  EXPECT_FALSE(first.contains("model.decoder.layers.1.fc1.weight"));
  EXPECT_TRUE(events_in<PointsEvent>(folders[jobs[0].key] / "events")
                  .at(0)
                  .metrics.contains("pretraining_loss"));
}

TEST_F(Replying, GradientCheckpointingChangesNoWeight) {
  base.merge_patch({{"regulariser", "mtp"}, {"epochs", 1}, {"warmup", 0}});
  const auto norm = [&](bool checkpointing) {
    return events_in<PointsEvent>(
               trained(to_text({{"gradient_checkpointing", checkpointing}}))
                   .parent_path() /
               "events")
        .at(0)
        .metrics.at("gradient_norm");
  };
  EXPECT_NEAR(norm(true), norm(false), 1e-5);
}

TEST_F(Replying, TheEndOfALongHistoryIsKeptAndChineseHasNoSpaces) {
  const std::vector<Turn> history{{"patient", "我头痛"}, {"doctor", "咳嗽了"}};
  const Framing framing(tiny_model("bert"), 7);
  EXPECT_TRUE(framing.history(history).truncated);
  EXPECT_EQ(framing.tokenizer().decode_markup(framing.history(history).tokens),
            "[CLS] 痛 [SEP] 咳 嗽 了 [SEP]");
  EXPECT_FALSE(Framing(tiny_model("bert"), 9).history(history).truncated);

  const auto chinese = copy_of_tiny_model("gpt2", scratch);
  write_file_atomically(chinese / "tokenizer.json",
                        read_file(tiny_model("bert") / "tokenizer.json"));
  patch_json(chinese / "config.json", {{"eos_token_id", 50256}});
  const Framing writer(chinese, 16);
  const auto whole = writer.framed(history, "请休息 rash").whole;
  EXPECT_EQ(writer.tokenizer().decode_markup(whole.answer()),
            "请 休 息 rash [SEP]");
  EXPECT_EQ(writer.text_of({whole.answer().begin(), whole.answer().end()}),
            "请休息 rash");
}

TEST_F(Replying, TokenizationIsNamedByItsPiecesAndNotItsIds) {
  base["adapter"] = "none";
  const auto named = [&](const char* model) {
    const auto folder = run(plan({to_text({{"model", model}})}).jobs.at(0));
    return events_in<FactsEvent>(folder / "events")
        .back()
        .facts.at("tokenization");
  };
  const auto other = copy_of_tiny_model("gpt2", scratch);
  write_file_atomically(other / "tokenizer.json",
                        read_file(tiny_model("bert") / "tokenizer.json"));
  EXPECT_EQ(named(tiny_model("bart").c_str()),
            named(tiny_model("gpt2").c_str()));
  EXPECT_NE(named(tiny_model("bart").c_str()), named(other.c_str()));
}

TEST_F(Replying, MistakesAreRefusedAtTheirSetting) {
  using ::testing::StartsWith;
  EXPECT_THAT(
      refusal(to_text({{"model", tiny_model("gpt2")}, {"regulariser", "mtp"}})),
      StartsWith("regulariser: "));
  EXPECT_THAT(refusal(to_text({{"encoder", tiny_model("bert")}})),
              StartsWith("encoder: with an encoder"));
  EXPECT_THAT(refusal(to_text({{"model", tiny_model("bert")}})),
              StartsWith("model: "));
  EXPECT_THAT(refusal(R"({"scratch": {}, "adapter": "lora"})"),
              StartsWith("adapter: a model from scratch"));
  EXPECT_EQ(refusal(R"({"scratch": {"heads": 7}})"),
            "scratch.heads: heads must divide hidden");
}

// If a change moves these, raise the recipe's version and pin them again.
TEST_F(Replying, RecipesComputeWhatTheirVersionsDid) {
  EXPECT_EQ(recipes(), std::pair(1, 1));
  EXPECT_THAT(losses_of(plan({R"({"regulariser": "tapt"})"}).jobs[0],
                        "pretraining_loss"),
              near({6.8490, 5.8569}));
  EXPECT_THAT(
      losses_of(
          plan({bert_gpt({{"regulariser", "mtp"}, {"attention_dropout", 0}})})
              .jobs[0]),
      near({6.7727, 6.6271}));
  const auto untuned = examples_of(R"({"adapter": "none"})").at(0);
  EXPECT_NEAR(untuned.counts.at("nll"), 17.9166, 1e-3);
  EXPECT_EQ(sha256(untuned.output.value()).substr(0, 12), "af1e4d97eef7");
}

// If these move while the recipes do not, users train again for nothing.
TEST_F(Replying, JobsKeepTheirKeys) {
  scratch.write("a.json", R"([["patient: joint pain", "doctor: Tamicin"],
    ["patient: fever", "doctor: Rest"], ["patient: rash", "doctor: Velamine"]])");
  auto settings = Json::parse(
      R"({"train": "a.json", "split": {"test": 1}, "regulariser": "mtp"})");
  settings["model"] = tiny_model("bart");
  EXPECT_THAT(keys_of(settings),
              ::testing::ElementsAre("96e120954687", "f8d6177f9867"));
  settings.merge_patch(Json::parse(bert_gpt({{"regulariser", "tapt"},
                                             {"adapter", "lora"},
                                             {"attention_dropout", 0},
                                             {"split", {{"validation", 1}}}})));
  EXPECT_THAT(
      keys_of(settings),
      ::testing::ElementsAre("ec3a1cbf4873", "fac72c9c26ee", "90d34852a73f"));
}

TEST_F(Replying, ASharedSystemPromptIsNoOverlap) {
  std::string prompt;
  for (int rule = 0; rule < 40; ++rule)
    prompt += fmt::format("Follow rule {} of the clinic. ", rule);
  const auto dialogue = [&](const char* complaint) {
    return to_text(Json::array(
        {Json::array({"system: " + prompt, fmt::format("user: {}", complaint),
                      "assistant: Rest."})}));
  };
  scratch.write("a.json", dialogue("joint pain"));
  scratch.write("b.json", dialogue("fever and rash"));
  base.merge_patch({{"overlap", "remove"}, {"validation", nullptr}});
  EXPECT_TRUE(ask({R"({"test": "b.json"})"}).contains("plan"));
  EXPECT_TRUE(ask({"{}"}).contains("refusal"));
}

TEST_F(Replying, ADecoderNeedsNoEndTokenInItsConfiguration) {
  std::filesystem::copy(tiny_model("gpt2"), scratch / "bare");
  for (const char* name :
       {"config.json", "generation_config.json", "tokenizer_config.json"}) {
    auto content = Json::parse(read_file(scratch / "bare" / name));
    content.merge_patch({{"eos_token_id", nullptr}, {"eos_token", nullptr}});
    write_json_file(scratch / "bare" / name, content);
  }
  EXPECT_EQ(scores_of(examples_of(R"({"model": "bare"})")),
            scores_of(examples_of(to_text({{"model", tiny_model("gpt2")}}))));
}

}  // namespace
}  // namespace ablate::testing

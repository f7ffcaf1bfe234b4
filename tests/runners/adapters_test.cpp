// Adapters and 4-bit bases, from a study's settings to its results.

#include "tests/runners/study.h"

namespace ablate::testing {
namespace {

class AdapterStudy : public TinyStudy {
 protected:
  std::vector<std::string> job_keys(const Json& patch) const {
    return plan({to_text(patch)}).runs.at(0).jobs;
  }

  Json training_settings(const Json& patch) const {
    return plan({to_text(patch)}).jobs.at(0).payload.at("settings");
  }
};

TEST_F(AdapterStudy, AKeyHasOnlyTheSettingsThatItsAdapterUses) {
  const auto changes = Json::parse(
      R"({"rank": 4, "alpha": 3, "dropout": 0.1, "lr_ratio": 2, "targets": ["q"]})");
  using Names = std::set<std::string>;
  const Names low_rank{"alpha", "dropout", "rank", "targets"};
  for (const auto& [adapter, expected] : std::map<std::string, Names>{
           {"lora", low_rank},
           {"lora_plus", {"alpha", "dropout", "lr_ratio", "rank", "targets"}},
           {"rslora", low_rank},
           {"dora", low_rank},
           {"pissa", low_rank},
           {"ia3", {"targets"}},
           {"full", {}},
           {"none", {}}}) {
    const auto usual = job_keys({{"adapter", adapter}});
    Names deciding;
    for (const auto& [name, value] : changes.items()) {
      if (job_keys({{"adapter", adapter}, {name, value}}) != usual)
        deciding.insert(name);
    }
    EXPECT_EQ(deciding, expected) << adapter;
  }
}

TEST_F(AdapterStudy, QuantisingIsInEveryKeyOnlyWhenItIsOn) {
  EXPECT_FALSE(training_settings({{"quantize", "none"}}).contains("quantize"));
  for (const char* adapter : {"lora", "none"}) {
    const auto dense = job_keys({{"adapter", adapter}});
    const auto quantized =
        job_keys({{"adapter", adapter}, {"quantize", "nf4"}});
    for (size_t i = 0; i < dense.size(); ++i) EXPECT_NE(quantized[i], dense[i]);
  }
}

TEST_F(AdapterStudy, AnAdaptersOwnDefaultsYieldToTheStudy) {
  base.erase("lr");
  const auto ia3 = training_settings({{"adapter", "ia3"}});
  EXPECT_EQ(ia3["lr"], 3e-3);
  EXPECT_EQ(ia3["modules"],
            Json({"self_attn.k_proj", "self_attn.v_proj", "mlp.down_proj"}));
  EXPECT_EQ(ia3["feedforward_modules"], Json::array({"mlp.down_proj"}));
  EXPECT_EQ(training_settings({{"adapter", "ia3"}, {"lr", 2e-4}})["lr"], 2e-4);
  EXPECT_EQ(training_settings({{"adapter", "rslora"}, {"rank", 64}})["alpha"],
            16);
  EXPECT_EQ(training_settings({{"adapter", "lora"}, {"rank", 64}})["alpha"],
            128);
}

TEST_F(AdapterStudy, RefusalsNeverOfferAnotherMethodAsASpelling) {
  const std::string otherwise =
      ". To study another method, give a script that trains it as the "
      "study's `command`, in place of `runner`";
  for (const char* method : {"vera", "adalora", "loha", "mora", "olora"}) {
    EXPECT_EQ(refusal(to_text({{"adapter", method}})),
              fmt::format("adapter: adapter cannot be '{}'; the choices are "
                          "lora, lora_plus, rslora, dora, pissa, ia3, full, "
                          "none{}",
                          method, otherwise));
  }
  EXPECT_EQ(refusal(R"({"quantize": "fp4"})"),
            "quantize: quantize cannot be 'fp4'; the choices are none, nf4" +
                otherwise);
  for (const auto& [typed, advice] : std::map<std::string, std::string>{
           {"rsLoRA", "did you mean 'rslora'?"},
           {"lora-plus", "did you mean 'lora_plus'?"},
           {"(IA)³", "did you mean 'ia3'?"},
           {"QLoRA", "for that, give `adapter: lora` and `quantize: nf4`"}}) {
    EXPECT_EQ(
        refusal(to_text({{"adapter", typed}})),
        fmt::format("adapter: adapter cannot be '{}'; {}", typed, advice));
  }
}

TEST_F(AdapterStudy, WhatCannotBeTrainedIsRefusedWhenItIsPlanned) {
  using ::testing::StartsWith;
  EXPECT_THAT(refusal(R"({"adapter": "full", "quantize": "nf4"})"),
              StartsWith("quantize: 4-bit weights are frozen"));
  EXPECT_THAT(refusal(R"({"adapter": "pissa", "rank": 64, "targets": ["q"]})"),
              StartsWith("rank: pissa cannot give self_attn.q_proj, which is"));
}

TEST_F(AdapterStudy, EachTrainsAndIsEvaluatedOnADenseAndAQuantisedBase) {
  base.update({{"epochs", 2}, {"batch", 3}, {"max_new_tokens", 2}});
  std::vector<double> frozen_losses;
  for (const char* quantize : {"none", "nf4"}) {
    base["quantize"] = quantize;
    std::map<std::string, double> first_losses;
    for (const auto& adapter : adapter_names()) {
      const auto jobs =
          plan({to_text({{"adapter", adapter}, {"lr", 1e-3}})}).jobs;
      const auto losses = losses_of(jobs.at(0));
      EXPECT_LT(losses.at(1), losses.at(0)) << adapter << " " << quantize;
      first_losses[adapter] = losses[0];
      EXPECT_EQ(events_in<ExampleEvent>(run(jobs.at(1)) / "events").size(), 3);
    }
    // Each starts as the frozen model, but PiSSA quantises other weights.
    if (base["quantize"] == "nf4") first_losses.erase("pissa");
    for (const auto& [adapter, loss] : first_losses) {
      EXPECT_NEAR(loss, first_losses["lora"], 1e-4) << adapter;
    }
    frozen_losses.push_back(first_losses["lora"]);
  }
  EXPECT_GT(std::abs(frozen_losses[1] - frozen_losses[0]), 1e-3);
}

}  // namespace
}  // namespace ablate::testing

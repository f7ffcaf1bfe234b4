// What every family must do.

#include <ATen/Context.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/randn_like.h>
#include <gtest/gtest.h>

#include "model_zoo/decoding/greedy.h"
#include "model_zoo/ops/vectorised.h"
#include "model_zoo/tuning/tuned_model.h"
#include "tests/model_zoo/decoding.h"
#include "tests/model_zoo/tensors.h"

namespace ablate::testing {
namespace {

// Shared beginnings, a sequence that is another's prefix, and a repeated one.
const std::vector<Tokens> kSequences{{5, 6, 7, 8, 9, 10, 11, 12, 13},
                                     {5, 6, 20},
                                     {30, 31, 32, 33},
                                     {5, 6, 7, 8},
                                     {5, 6, 7, 40, 41},
                                     {5, 6, 20},
                                     {9}};

std::vector<Sequence> from_the_middle(const std::vector<Tokens>& all) {
  std::vector<Sequence> sequences;
  sequences.reserve(all.size());
  for (const auto& one : all) sequences.push_back({one, one.size() / 2});
  return sequences;
}

class Family : public ::testing::TestWithParam<std::string> {
 protected:
  std::filesystem::path folder = tiny_model(GetParam());
  std::unique_ptr<CausalModel> model = load_model(folder, {});
};

TEST_P(Family, PackedSequencesHaveTheLogitsAndGradientsOfLoneOnes) {
  const auto parameters =
      attach_adapters(model->linears(), on_every_module(folder, {}), 1);
  const auto take_gradients = [&] {
    std::vector<at::Tensor> gradients;
    for (const auto& one : parameters) {
      gradients.push_back(one.value.grad().clone());
      one.value.grad().zero_();
    }
    return gradients;
  };
  at::manual_seed(0);
  for (const auto& one : parameters) one.value.detach().normal_(0, 0.05);
  const auto sequences = from_the_middle(kSequences);
  const auto packed = model->logits(sequences);
  packed.sin().sum().backward();
  const auto packed_gradients = take_gradients();

  std::int64_t row = 0;
  for (const auto& [tokens, first_wanted, source] : sequences) {
    const Sequence whole[] = {{tokens, 0}};
    const auto alone = model->logits(whole).slice(0, first_wanted);
    alone.sin().sum().backward();
    EXPECT_LT(largest_difference(packed.narrow(0, row, alone.size(0)), alone),
              1e-5);
    row += alone.size(0);
  }
  EXPECT_EQ(row, packed.size(0));
  const auto lone_gradients = take_gradients();
  for (size_t i = 0; i < parameters.size(); ++i) {
    EXPECT_LT(relative_difference(packed_gradients[i], lone_gradients[i]), 1e-4)
        << parameters[i].name;
  }
}

TEST_P(Family, ChangingOnePackedSequenceLeavesTheOthers) {
  auto changed = kSequences;
  changed[0][1] = 99;
  const auto before = model->logits(from_the_middle(kSequences));
  const auto after = model->logits(from_the_middle(changed));
  EXPECT_GT(largest_difference(before.slice(0, 0, 5), after.slice(0, 0, 5)),
            1e-2);
  EXPECT_LT(largest_difference(before.slice(0, 5), after.slice(0, 5)), 1e-5);
}

TEST_P(Family, CachedDecodingInAnyBatchEqualsRecomputingEverything) {
  constexpr size_t kLongEnoughToGrowTheCache = 40;
  std::vector<Tokens> answers;
  for (auto tokens : kSequences) {
    auto& answer = answers.emplace_back();
    while (answer.size() < kLongEnoughToGrowTheCache) {
      const Sequence all[] = {{tokens, tokens.size() - 1}};
      answer.push_back(model->logits(all).argmax().item<Token>());
      tokens.push_back(answer.back());
    }
  }
  // These end the answers at different times, so places are handed on.
  const std::set<Token> stops{answers[1][0], answers[2][3]};
  for (const auto& stop_tokens : {std::set<Token>(), stops}) {
    for (const size_t batch : {1, 3, 16}) {
      const auto completions = decode_greedily(
          *model, kSequences, {kLongEnoughToGrowTheCache, batch, stop_tokens});
      for (size_t i = 0; i < answers.size(); ++i) {
        const auto end = std::ranges::find_first_of(answers[i], stop_tokens);
        EXPECT_EQ(completions[i].tokens, Tokens(answers[i].begin(), end));
        EXPECT_EQ(completions[i].stopped, end != answers[i].end());
      }
    }
  }
}

TEST_P(Family, ALaterRoundIsAnsweredAsIfItStoodAlone) {
  const GreedyOptions options{.max_new_tokens = 6, .batch = 3};
  std::vector<std::vector<Tokens>> asked(kSequences.size());
  const auto questioner = [&](size_t item, std::span<const Completion> so_far) {
    // Longer than a page of the cache, so that prompts part in the middle of
    // one.
    Tokens text(40, static_cast<Token>(50 + item));
    std::ranges::copy(kSequences[item], std::back_inserter(text));
    std::vector<DecodingPrompt> prompts;
    if (so_far.empty()) prompts.assign(2, {text});
    if (so_far.size() == 2) prompts.assign(1, {text});
    for (auto& [prompt, source, reference] : prompts) {
      prompt.push_back(so_far.empty() ? 60 + std::ssize(asked[item])
                                      : so_far[1].tokens.back());
      asked[item].push_back(prompt);
    }
    return prompts;
  };
  const auto rounds =
      decode_in_rounds(*model, asked.size(), questioner, options);
  for (size_t item = 0; item < asked.size(); ++item) {
    ASSERT_EQ(rounds[item].size(), 3);
    for (size_t i = 0; i < 3; ++i) {
      EXPECT_EQ(
          rounds[item][i].tokens,
          decode_greedily(*model, {&asked[item][i], 1}, options)[0].tokens);
    }
  }
}

/// The loss, and then each gradient, of more rows than any block has.
std::vector<at::Tensor> long_step(const std::filesystem::path& folder,
                                  const AdapterOptions& options,
                                  bool recompute = false,
                                  at::ScalarType type = at::kFloat) {
  std::vector<Tokens> all = kSequences;
  for (const Token step : {7, 11}) {
    auto& tokens = all.emplace_back(70, 5);
    while (tokens.size() < 200) tokens.push_back((tokens.back() + step) % 300);
  }
  const auto sequences = from_the_middle(all);
  Tokens labels;
  for (const auto& [tokens, first, source] : sequences) {
    std::ranges::copy(tokens.subspan(first), std::back_inserter(labels));
  }
  const auto model = load_model(folder, {.type = type});
  if (recompute) model->recompute_layers();
  const auto parameters =
      make_trainable(*model, on_every_module(folder, options), 1);
  at::manual_seed(0);
  for (const auto& one : parameters) {
    one.value.detach().add_(at::randn_like(one.value), 0.05);
  }
  std::vector results{model->loss(sequences, labels)};
  results[0].backward();
  std::vector<at::Tensor> gradients;
  for (const auto& one : parameters) {
    gradients.push_back(one.value.grad().flatten());
  }
  results.push_back(at::cat(gradients));
  return results;
}

TEST_P(Family, TheFastPathsComputeWhatPlainAutogradDoes) {
  for (const auto* kind : {"lora", "dora", kFullTuning}) {
    const auto fast = long_step(folder, {kind});
    const PlainComputation plain;
    const auto expected = long_step(folder, {kind});
    EXPECT_LT(relative_difference(fast[0], expected[0]), 1e-6) << kind;
    EXPECT_LT(relative_difference(fast[1], expected[1]), 2e-5) << kind;
  }
}

TEST_P(Family, RecomputedLayersGiveTheSameGradientsWithDropoutOn) {
  for (const auto* kind : {"dora", kFullTuning}) {
    const auto kept = long_step(folder, {.kind = kind, .dropout = 0.3});
    const auto again = long_step(folder, {.kind = kind, .dropout = 0.3}, true);
    EXPECT_TRUE(again[0].equal(kept[0])) << kind;
    EXPECT_LT(relative_difference(again[1], kept[1]), 1e-6) << kind;
  }
}

TEST_P(Family, SixteenBitsRoundButAgreeWithFp32) {
  for (const auto* kind : {"dora", kFullTuning}) {
    const auto exact = long_step(folder, {kind})[1];
    // Sixteen times each type's spacing of numbers near one.
    for (const auto& [type, bound] :
         {std::pair(at::kBFloat16, 0x1p-3), std::pair(at::kHalf, 0x1p-6)}) {
      const auto rounded = long_step(folder, {kind}, false, type)[1];
      EXPECT_EQ(rounded.scalar_type(), at::kFloat);
      EXPECT_GT(relative_difference(rounded, exact), bound / 256) << kind;
      EXPECT_LT(relative_difference(rounded, exact), bound) << kind;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Tiny, Family,
                         ::testing::Values("llama", "gpt2", "mistral", "gemma",
                                           "qwen2", "qwen3", "gemma2", "gemma3",
                                           "phi3", "smollm3"));

TEST(PrefixTree, ASharedPrefixHasOneSetOfRows) {
  const auto packed = pack(from_the_middle(kSequences), at::kCPU);
  EXPECT_EQ(packed.batch.tokens.size(0), 9 + 1 + 4 + 0 + 2 + 0 + 1);
}

}  // namespace
}  // namespace ablate::testing

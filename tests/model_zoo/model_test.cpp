// What every family must do.

#include <ATen/Context.h>
#include <gtest/gtest.h>

#include "model_zoo/decoding/greedy.h"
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
  for (const auto& [tokens, first_wanted] : sequences) {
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

TEST_P(Family, SixteenBitsRoundButAgreeWithFp32) {
  const auto sequences = from_the_middle(kSequences);
  const auto compute = [&](at::ScalarType type) {
    const auto typed = load_model(folder, {.type = type});
    const auto parameters = attach_adapters(
        typed->linears(), on_every_module(folder, {.kind = "dora"}), 1);
    const auto logits = typed->logits(sequences);
    logits.logsumexp(1).sum().backward();
    EXPECT_EQ(parameters[1].value.scalar_type(), at::kFloat);
    return std::pair(logits, parameters[1].value.grad());
  };
  const auto [logits, gradient] = compute(at::kFloat);
  // Sixteen times each type's spacing of numbers near one.
  for (const auto& [type, bound] :
       {std::pair(at::kBFloat16, 0x1p-3), std::pair(at::kHalf, 0x1p-6)}) {
    const auto [rounded_logits, rounded_gradient] = compute(type);
    EXPECT_GT(relative_difference(rounded_logits, logits), bound / 256);
    EXPECT_LT(relative_difference(rounded_logits, logits), bound);
    EXPECT_LT(relative_difference(rounded_gradient, gradient), bound);
  }
}

INSTANTIATE_TEST_SUITE_P(Tiny, Family, ::testing::Values("llama", "gpt2"));

TEST(PrefixTree, ASharedPrefixHasOneSetOfRows) {
  const PrefixTree tree(from_the_middle(kSequences), at::kCPU);
  EXPECT_EQ(tree.tokens().size(0), 9 + 1 + 4 + 0 + 2 + 0 + 1);
}

}  // namespace
}  // namespace ablate::testing

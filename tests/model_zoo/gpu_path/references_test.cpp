// Answers that are scored in the pass that reads their prompts.

#include <gtest/gtest.h>

#include <numeric>

#include "model_zoo/decoding/beam.h"
#include "model_zoo/decoding/greedy.h"
#include "model_zoo/tuning/tuned_model.h"
#include "runners/kit/training/likelihood.h"
#include "tests/model_zoo/stand_in/stand_in.h"
#include "tests/model_zoo/tiny_models.h"

namespace ablate::testing {
namespace {

Tokens counted(Token first, size_t count) {
  Tokens tokens(count);
  std::iota(tokens.begin(), tokens.end(), first);
  return tokens;
}

class ScoredReferences : public ::testing::TestWithParam<const char*> {
 protected:
  /// The second prompt goes on as the first one's answer does, over a page's
  /// end. The third and fourth have one source, and more rows than a chunk of
  /// logits. The fifth has no answer.
  const std::vector<AnsweredPrompt> answered{
      {counted(5, 70), 30, counted(40, 9)},
      {counted(5, 51), 50, counted(60, 20)},
      {counted(100, 90), 1, counted(7, 35)},
      {counted(20, 80), 3, counted(7, 35)},
      {counted(5, 12), 12, counted(9, 2)}};

  std::vector<DecodingPrompt> prompts(bool with_references) const {
    std::vector<DecodingPrompt> all;
    for (const auto& one : answered) {
      all.push_back(one.for_decoding());
      if (!with_references) all.back().reference.clear();
    }
    return all;
  }

  /// Each alone, with gradients, so that nothing is shared.
  static double plain_loss(const CausalModel& model,
                           const AnsweredPrompt& one) {
    const Sequence alone[] = {one.sequence()};
    return model.loss(alone, {one.answer().begin(), one.answer().end()})
        .item<double>();
  }

  const std::unique_ptr<CausalModel> on_cpu =
      load_model(tiny_model(GetParam()), {});
};

std::vector<Completion> decoded(const CausalModel& model,
                                const std::vector<DecodingPrompt>& prompts,
                                size_t beams, size_t batch) {
  if (beams > 0) {
    return search_beams(
        model, prompts,
        {.width = beams, .max_new_tokens = 6, .batch = batch, .end_token = 3});
  }
  const auto once = [&](size_t item, std::span<const Completion> so_far) {
    return std::vector(so_far.empty() ? 1 : 0, prompts[item]);
  };
  std::vector<Completion> all;
  for (auto& only : decode_in_rounds(model, prompts.size(), once, {6, batch}))
    all.push_back(only.at(0));
  return all;
}

TEST_P(ScoredReferences, HaveThePlainLossAndChangeNothingThatIsWritten) {
  constexpr size_t kGreedy = 0;
  for (const auto device : {at::Device(at::kCPU), stand_in_device()}) {
    const auto model = load_model(tiny_model(GetParam()), {at::kFloat, device});
    for (const auto& [beams, batch] :
         {std::pair<size_t, size_t>(kGreedy, 8), {kGreedy, 2}, {3, 8}}) {
      if (beams == kGreedy && model->encoder() != nullptr) continue;
      const auto scored = decoded(*model, prompts(true), beams, batch);
      const auto bare = decoded(*on_cpu, prompts(false), beams, batch);
      for (size_t i = 0; i < answered.size(); ++i) {
        SCOPED_TRACE(::testing::Message()
                     << device << " " << beams << " " << i);
        EXPECT_EQ(scored[i].tokens, bare[i].tokens);
        if (answered[i].answer().empty()) {
          EXPECT_EQ(scored[i].reference_loss, std::nullopt);
          continue;
        }
        EXPECT_NEAR(scored[i].reference_loss.value_or(0) /
                        plain_loss(*on_cpu, answered[i]),
                    1, 1e-5);
      }
    }
  }
}

TEST_P(ScoredReferences, ThatShareASourceHaveTheirOwnLosses) {
  for (const auto device : {at::Device(at::kCPU), stand_in_device()}) {
    const auto losses = answer_losses(
        *load_model(tiny_model(GetParam()), {at::kFloat, device}), 4,
        [&](size_t i) { return AnsweredPrompts{{answered[i]}}; });
    for (size_t i = 0; i < losses.size(); ++i)
      EXPECT_NEAR(losses[i].at(0) / plain_loss(*on_cpu, answered[i]), 1, 1e-5);
  }
}

INSTANTIATE_TEST_SUITE_P(Models, ScoredReferences,
                         ::testing::Values("llama", "mistral", "gemma2", "gpt2",
                                           "bart", "t5"));

}  // namespace
}  // namespace ablate::testing

#include <ATen/Context.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>
#include <gtest/gtest.h>

#include "model_zoo/heads/tagger.h"
#include "model_zoo/ops/vectorised.h"
#include "tests/model_zoo/tensors.h"

namespace ablate::testing {
namespace {

constexpr std::int64_t kTestTags = 3;

/// Every path through some emissions that the rules allow, with its score.
std::map<Tags, at::Tensor> all_paths(const at::Tensor& emissions,
                                     const at::Tensor& transitions,
                                     const at::Tensor& allowed) {
  std::map<Tags, at::Tensor> paths;
  for (int number = 0; number < std::pow(kTestTags, emissions.size(0));
       ++number) {
    Tags path{kTestTags};
    for (int rest = number; std::ssize(path) <= emissions.size(0);
         rest /= kTestTags) {
      path.push_back(rest % kTestTags);
    }
    path.push_back(kTestTags);
    auto score = at::zeros({});
    bool legal = true;
    for (size_t i = 1; i < path.size(); ++i) {
      legal = legal && allowed[path[i - 1]][path[i]].item<bool>();
      score = score.add(transitions[path[i - 1]][path[i]]);
      if (i + 1 < path.size())
        score = score.add(emissions[static_cast<int>(i) - 1][path[i]]);
    }
    if (legal) paths[{path.begin() + 1, path.end() - 1}] = score;
  }
  return paths;
}

TEST(Crf, LikelihoodGradientsAndBestPathEqualEnumeration) {
  for (int seed = 0; seed < 10; ++seed) {
    at::manual_seed(seed);
    const auto transitions =
        at::randn({kTestTags + 1, kTestTags + 1}).requires_grad_();
    const auto allowed = at::randn(transitions.sizes()).gt(-0.5);
    allowed[0].fill_(true);
    allowed.select(1, 0).fill_(true);
    const std::vector<std::int64_t> lengths{2, 4, 1, 4, 3};
    const auto emissions = at::randn({14, kTestTags}).mul(3).requires_grad_();
    const Crf crf(transitions, allowed);

    auto expected = at::zeros({});
    std::vector<Tags> gold;
    for (const auto& own : emissions.split_with_sizes(lengths)) {
      const auto paths = all_paths(own, transitions, allowed);
      std::vector<at::Tensor> scores;
      scores.reserve(paths.size());
      for (const auto& [path, score] : paths) scores.push_back(score);
      const auto all = at::stack(scores);
      EXPECT_EQ(crf.best_path(own),
                std::next(paths.begin(), all.argmax().item<int>())->first);
      gold.push_back(paths.rbegin()->first);
      expected = expected.add(all.logsumexp(0).sub(scores.back()));
    }
    expected.backward();
    const auto gradients =
        std::pair(emissions.grad().clone(), transitions.grad().clone());
    emissions.grad().zero_();
    transitions.grad().zero_();
    const auto loss = crf.loss(emissions, gold);
    loss.backward();
    EXPECT_NEAR(loss.item<double>(), expected.item<double>(), 1e-4);
    EXPECT_LT(largest_difference(emissions.grad(), gradients.first), 1e-5);
    EXPECT_LT(largest_difference(transitions.grad(), gradients.second), 1e-5);
  }
}

class Lebert : public ::testing::Test {
 protected:
  /// `words` has as many for each of the four rows.
  at::Tensor emissions(std::vector<std::int64_t> words) const {
    const TaggerInput input{{tokens}, {1, 2}, std::move(words)};
    return tagger.emissions(std::vector{&input});
  }

  const Tokens tokens{2, 80, 81, 3};
  at::Tensor vectors = (at::manual_seed(0), at::randn({4, 6}).mul(30));
  Tagger tagger{load_encoder(tiny_model("bert"), {}),
                {.tags = 5, .word_vectors = vectors}};
};

TEST_F(Lebert, WordsChangeTheOutputAndPaddingDoesNot) {
  const auto with_words = emissions({-1, -1, 1, 2, 2, -1, -1, -1});
  EXPECT_GT(largest_difference(with_words, emissions({-1, -1, -1, -1})), 1e-4);
  EXPECT_GT(
      largest_difference(with_words, emissions({-1, -1, 1, 3, 2, -1, -1, -1})),
      1e-4);
  EXPECT_LT(largest_difference(with_words, emissions({-1, -1, -1, -1, 1, 2, -1,
                                                      2, -1, -1, -1, -1})),
            1e-6);
  // Padding is not the word of row 0.
  vectors[0].fill_(1000);
  EXPECT_TRUE(with_words.equal(emissions({-1, -1, 1, 2, 2, -1, -1, -1})));
}

TEST_F(Lebert, TheAdapterFollowsItsDefinition) {
  const auto& given = tagger.model().weights().given();
  const auto apply = [&](const std::string& name, const at::Tensor& x) {
    return x.mm(given.at("lexicon." + name + ".weight").t());
  };
  const auto states = at::randn({2, 24}).mul(20);
  const auto values = apply("out", apply("in", vectors.slice(0, 1, 3)).tanh());
  const auto weights =
      apply("attention", states.slice(0, 0, 1)).mm(values.t()).softmax(1);
  auto expected = states.clone();
  expected[0].add_(weights.mm(values)[0]);
  expected =
      expected.sub(expected.mean(1, true)).div(expected.std(1, false, true));
  const auto words =
      index_tensor({1, 2, -1, -1, -1, -1}, at::kCPU).view({2, 3});
  EXPECT_LT(largest_difference(tagger.lexicon()(states, words), expected),
            1e-6);
}

TEST_F(Lebert, TheAdapterSitsAfterTheFirstLayer) {
  const ScratchFolder scratch;
  const auto first_layer = copy_of_tiny_model("bert", scratch);
  patch_json(first_layer / "config.json", {{"num_hidden_layers", 1}});
  const std::span<const Token> texts[] = {tokens};
  auto adapted =
      tagger.lexicon()(load_encoder(first_layer, {})->encoder()->read(texts),
                       index_tensor({-1, 1, 2, -1}, at::kCPU).unsqueeze(1));
  // The hook's input is checked too, so that it cannot have moved.
  const auto states =
      tagger.model().encoder()->read(texts, [&](const at::Tensor& x) {
        EXPECT_TRUE(
            x.equal(load_encoder(first_layer, {})->encoder()->read(texts)));
        return adapted;
      });
  const auto expected = states.slice(0, 1, 3).mm(
      tagger.model().weights().given().at("classifier.weight").t());
  EXPECT_LT(largest_difference(emissions({-1, 1, 2, -1}), expected), 1e-6);
}

TEST(Attention, UnmaskedAgreesWithLibtorchs) {
  const auto attention_mask = std::make_shared<AttentionMask>();
  attention_mask->add_unmasked(70, {0, 70});
  attention_mask->add_unmasked(3, {70, 90});
  attention_mask->add_unmasked(5, {160, 1});
  at::manual_seed(0);
  const auto queries = at::randn({78, 2, 24});
  const auto keys = at::randn({161, 2, 24});
  const auto fast = attention(queries, keys, keys.sin(), attention_mask);
  const PlainComputation plain;
  EXPECT_LT(largest_difference(
                fast, attention(queries, keys, keys.sin(), attention_mask)),
            1e-5);
}

TEST(CrossEntropy, InLotsWithABiasAndSmoothingAgreesWithTheWhole) {
  const auto compute = [] {
    at::manual_seed(0);
    std::vector tensors{at::randn({1100, 8}), at::randn({30, 8}),
                        at::randn({30})};
    for (auto& one : tensors) one.requires_grad_();
    const auto labels = at::randn({1100, 30}).argmax(1);
    const auto loss =
        head_cross_entropy(tensors[0], {tensors[1], tensors[2]}, labels, 0.1);
    loss.mul(0.5).backward();
    return std::vector{loss, tensors[0].grad(), tensors[1].grad(),
                       tensors[2].grad()};
  };
  const auto fast = compute();
  const PlainComputation plain;
  const auto expected = compute();
  for (size_t i = 0; i < fast.size(); ++i)
    EXPECT_LT(relative_difference(fast[i], expected[i]), 1e-5);
}

}  // namespace
}  // namespace ablate::testing

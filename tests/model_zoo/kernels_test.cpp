// The fast paths at shapes that the tiny models do not reach.

#include <ATen/Context.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/randn.h>
#include <gmock/gmock.h>
#include <link.h>

#include "model_zoo/decoding/drafts.h"
#include "model_zoo/ops/attention_plain.h"
#include "model_zoo/ops/products.h"
#include "model_zoo/ops/vectorised.h"
#include "tests/model_zoo/tensors.h"

namespace ablate::testing {
namespace {

/// Small whole numbers, whose sums are exact in fp32 in any order.
at::Tensor whole_numbers(at::IntArrayRef shape) {
  return at::randn(shape).round();
}

TEST(Products, AreExactAtEveryShapeTypeAndLayout) {
  for (const int threads : {2, 1}) {
    at::set_num_threads(threads);
    for (const std::int64_t rows : {1, 2, 7, 13, 70}) {
      for (const auto& [in, out] :
           {std::pair(5, 1), {1, 90}, {67, 96}, {67, 101}, {1030, 1100}}) {
        const auto x = whole_numbers({rows, in});
        const auto matrix = whole_numbers({in, out});
        const auto expected = x.mm(matrix);
        for (const auto type : {at::kFloat, at::kBFloat16, at::kHalf}) {
          const auto stored = matrix.to(type);
          EXPECT_TRUE(wide_product(x, stored).equal(expected));
          EXPECT_TRUE(wide_product(x.t().contiguous().t().to(type), stored)
                          .equal(expected));
          EXPECT_TRUE(
              wide_product(x, stored.t().contiguous().t()).equal(expected));
        }
        const auto sum = expected.clone();
        add_thin_product(sum, x.t().contiguous().t(), matrix);
        EXPECT_TRUE(sum.equal(expected.mul(2)));
      }
    }
  }
}

/// model_zoo/CMakeLists.txt says why.
TEST(Products, OneDnnLoadsBeforeLibtorch) {
  std::string libraries;
  for (const auto* one = _r_debug.r_map; one != nullptr; one = one->l_next) {
    libraries += one->l_name;
  }
  const auto place = libraries.find("/libdnnl.so");
  if (place == std::string::npos) GTEST_SKIP() << "built without oneDNN";
  EXPECT_THAT(libraries.substr(place),
              ::testing::HasSubstr("/libtorch_cpu.so"));
}

TEST(Products, SixteenBitsRoundOnceInEachDirection) {
  const auto weight = whole_numbers({2100, 2100});
  const auto x = whole_numbers({2, 2100}).to(at::kBFloat16).requires_grad_();
  const auto grad_output = whole_numbers({2, 2100});
  const auto y = project(x, weight.to(at::kBFloat16));
  y.backward(grad_output.to(at::kBFloat16));
  EXPECT_TRUE(y.equal(x.to(at::kFloat).mm(weight.t()).to(at::kBFloat16)));
  EXPECT_TRUE(x.grad().equal(grad_output.mm(weight).to(at::kBFloat16)));
}

/// Each has 94 queries and 140 keys.
std::vector<std::shared_ptr<AttentionMask>> causal_and_bidirectional_masks() {
  const auto tree = std::make_shared<AttentionMask>();
  std::vector<std::int64_t> first(90);
  std::iota(first.begin(), first.end(), 0);
  tree->add(first, {{0, 90}});
  tree->add({70, 99, 100, 119}, {{0, 70}, {120, 20}, {90, 30}});
  const auto encoder = std::make_shared<AttentionMask>();
  for (const KeySpan rows : {KeySpan{0, 83}, {100, 10}, {139, 1}}) {
    encoder->add_bidirectional(rows);
  }
  return {tree, encoder};
}

void expect_forms_agree(const std::shared_ptr<AttentionMask>& mask,
                        std::int64_t key_heads, AttentionOptions options,
                        bool biased) {
  const auto compute = [&](const auto& form) {
    at::manual_seed(0);
    std::vector tensors{at::randn({94, 6, 72}), at::randn({140, key_heads, 72}),
                        at::randn({140, key_heads, 72})};
    if (biased) options.bias = tensors.emplace_back(at::randn({6, 41}));
    for (auto& one : tensors) one.requires_grad_();
    std::vector results{
        form(tensors[0], tensors[1], tensors[2], *mask, options)};
    results[0].sin().sum().backward();
    for (const auto& one : tensors) results.push_back(one.grad());
    return results;
  };
  const auto expected = compute(plain_attention);
  const auto fastest = [&](auto& queries, auto& keys, auto& values, auto&,
                           auto&) {
    return attention(queries, keys, values, mask, options);
  };
  for (const auto& found : {compute(fastest), compute(padded_attention)}) {
    for (size_t i = 0; i < found.size(); ++i) {
      // The gradient of the bias at its furthest distance sums thousands.
      const double size = i == 4 ? expected[i].abs().max().item<double>() : 1;
      EXPECT_LT(largest_difference(found[i], expected[i]),
                3e-5 * std::max(1.0, size))
          << i << " " << options.window << " " << options.soft_cap << biased;
    }
  }
}

TEST(Attention, EveryFormAgreesOverSpansAndOptions) {
  for (const auto& mask : causal_and_bidirectional_masks()) {
    for (const std::int64_t window : {kNoWindow, 25L, 1L}) {
      expect_forms_agree(mask, 2, {.window = window}, false);
      expect_forms_agree(mask, 6, {.scale = 0.05, .window = window}, true);
      expect_forms_agree(mask, 2, {.window = window}, true);
      expect_forms_agree(mask, 2, {.soft_cap = 2, .window = window}, false);
      expect_forms_agree(mask, 6, {.soft_cap = 2, .window = window}, false);
      expect_forms_agree(mask, 2, {.soft_cap = 50, .window = window}, true);
    }
  }
}

TEST(Attention, DropoutThinsTheWeightsEvenlyAndAlikeInBothPasses) {
  constexpr std::int64_t kRows = 100;
  const auto mask = std::make_shared<AttentionMask>();
  mask->add_bidirectional({0, kRows});
  at::manual_seed(0);
  const auto queries = at::randn({kRows, 2, kRows}).requires_grad_();
  const auto keys = at::randn({kRows, 2, kRows});
  // With these values, the output is the weights: [queries, heads, keys].
  const auto values =
      at::eye(kRows).unsqueeze(1).repeat({1, 2, 1}).requires_grad_();
  const auto weights = [&](double dropout) {
    return attention(queries, keys, values, mask, {.dropout = dropout})
        .view({kRows, 2, kRows});
  };
  const auto dropped = weights(0.3);
  const auto kept = dropped.ne(0).to(at::kFloat);
  // Four standard errors each. Neighbours in any direction, and the same place
  // in the next call, are kept independently.
  EXPECT_NEAR(kept.mean().item<double>(), 0.7, 0.013);
  for (const auto& other : {kept.roll(1, 0), kept.roll(1, 1), kept.roll(1, 2),
                            weights(0.3).ne(0)}) {
    EXPECT_NEAR(kept.mul(other).mean().item<double>(), 0.49, 0.021);
  }

  const auto gradients_of = [&](const at::Tensor& y) {
    y.mul(keys).sum().backward();
    return std::vector{y, std::exchange(queries.mutable_grad(), {}),
                       std::exchange(values.mutable_grad(), {})};
  };
  const auto found = gradients_of(dropped);
  const auto by_hand = queries.transpose(0, 1)
                           .bmm(keys.permute({1, 2, 0}))
                           .div(10)
                           .softmax(2)
                           .mul(kept.transpose(0, 1).div(0.7));
  const auto expected =
      gradients_of(by_hand.bmm(values.transpose(0, 1)).transpose(0, 1));
  for (size_t i = 0; i < found.size(); ++i) {
    EXPECT_LT(largest_difference(found[i], expected[i]), 1e-5) << i;
  }
}

TEST(Attention, AnOverflowIsNotHidden) {
  const auto attention_mask = std::make_shared<AttentionMask>();
  attention_mask->add({0, 1}, {{0, 2}});
  const auto finite = at::randn({2, 1, 8}).abs();
  for (const float bad : {INFINITY, NAN}) {
    const auto keys = finite.clone();
    keys[1][0][0].fill_(bad);
    const auto y = attention(finite, keys, finite, attention_mask);
    EXPECT_FALSE(y[1].isfinite().any().item<bool>());
  }
}

TEST(Drafts, FollowTheLongestEarlierMatch) {
  using ::testing::ElementsAre;
  const Tokens tokens{1, 2, 3, 9, 2, 4, 5, 6, 7, 8, 9, 2};
  EXPECT_THAT(draft_after(tokens, 9), ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(draft_after(tokens, 1), ElementsAre(4));
  EXPECT_THAT(draft_after(Tokens{1, 2, 3}, 9), ElementsAre());
}

}  // namespace
}  // namespace ablate::testing

#include <ATen/Context.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/linalg_svd.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <gtest/gtest.h>

#include "common/errors.h"
#include "model_zoo/ops/principal_part.h"
#include "model_zoo/tuning/export.h"
#include "tests/model_zoo/tensors.h"

namespace ablate::testing {
namespace {

std::deque<Linear> one_linear(const at::Tensor& weight,
                              const at::Tensor& bias = {}) {
  std::deque<Linear> linears;
  linears.emplace_back("layers.0.q", weight.clone(), bias);
  return linears;
}

AdapterOptions small(const std::string& kind, double dropout = 0) {
  return {.kind = kind,
          .rank = 2,
          .alpha = 6,
          .dropout = dropout,
          .modules = {"q"}};
}

/// As evaluation has them.
void restore(std::deque<Linear>& linears, const AdapterOptions& options,
             const Parameters& trained) {
  restore_adapters(linears, options, tensors_to_save(trained));
  linears[0].merge_if_exact();
}

class Adapters : public ::testing::Test {
 protected:
  Adapters() {
    at::manual_seed(0);
    weight = at::randn({5, 7});
    bias = at::randn({5});
    x = at::randn({3, 7});
  }

  at::Tensor weight;
  at::Tensor bias;
  at::Tensor x;
};

TEST_F(Adapters, StartWithoutEffectAndSurviveMerging) {
  weight[2].zero_();
  const auto frozen = one_linear(weight, bias)[0](x);
  for (const auto& kind : adapter_names()) {
    auto trained = one_linear(weight, bias);
    const auto parameters = attach_adapters(trained, small(kind, 0.5), 1);
    const at::NoGradGuard inference;
    EXPECT_LT(relative_difference(trained[0](x), frozen), 1e-6) << kind;

    for (const auto& one : parameters) one.value.normal_();

    auto loaded = one_linear(weight, bias);
    restore(loaded, small(kind, 0.5), parameters);
    EXPECT_FALSE(loaded[0].weight().dense().equal(weight)) << kind;
    EXPECT_LT(relative_difference(loaded[0](x), trained[0](x)), 1e-5) << kind;
  }
}

TEST_F(Adapters, DropoutFollowsTheDenseDefinitions) {
  for (const std::string kind : {"lora", "dora"}) {
    auto linears = one_linear(weight, bias);
    const auto parameters = attach_adapters(linears, small(kind, 0.5), 1);
    for (const auto& one : parameters) one.value.detach().normal_();
    const auto update = parameters[1].value.mm(parameters[0].value).mul(3);
    const auto gain =
        kind == "dora" ? parameters[2].value.div(weight.add(update).norm(2, 1))
                       : at::ones({5});
    at::manual_seed(2);
    const auto kept = at::dropout(x, 0.5, true);
    const auto expected = x.mm(weight.t())
                              .add(bias)
                              .add(kept.mm(weight.t()).mul(gain.sub(1)))
                              .add(kept.mm(update.t()).mul(gain));
    at::manual_seed(2);
    EXPECT_LT(relative_difference(linears[0](x), expected), 1e-5) << kind;
  }
}

TEST_F(Adapters, ASmallUpdateToSixteenBitWeightsIsNotRoundedAway) {
  // Each weight would move by 0.0006, and bf16 has nothing between 1 and 1.007.
  const auto weights = at::ones({1, 2}, at::kBFloat16);
  weights[0][1].fill_(-1);
  auto trained = one_linear(weights);
  const auto parameters = attach_adapters(trained, small("lora"), 1);
  for (const auto& one : parameters) one.value.detach().fill_(0.01);

  auto loaded = one_linear(weights);
  restore(loaded, small("lora"), parameters);
  EXPECT_NEAR(loaded[0](at::ones({1, 2}, at::kBFloat16)).item<double>(), 0.0012,
              1e-5);
}

TEST_F(Adapters, PissaLeavesLessToBeLostInFourBits) {
  // Mostly of rank two, as PiSSA expects of a weight.
  const auto matrix =
      at::randn({64, 2}).mm(at::randn({2, 96})).add(at::randn({64, 96}), 0.1);
  const auto error_under = [&](const std::string& kind) {
    auto linears = one_linear(matrix);
    linears[0].quantize(at::kCPU);
    attach_adapters(linears, small(kind), 1);
    return linears[0].merged_weight().sub(matrix).norm().item<double>();
  };
  EXPECT_LT(error_under("pissa"), error_under("lora") / 5);
}

TEST(Nf4Bases, HaveTheModulesThatTransformersWouldQuantise) {
  const auto t5 = load_model(tiny_model("t5"), {.nf4 = true});
  for (const auto& linear : t5->linears()) {
    EXPECT_EQ(linear.weight().quantized() == nullptr,
              linear.name().ends_with(".wo"))
        << linear.name();
  }
  EXPECT_TRUE(bitsandbytes_config(*t5).ends_with("double_quant=True)"));
  const auto bert = load_encoder(tiny_model("bert"), {.nf4 = true});
  bert->weights().own("classifier.weight", {2, 4});
  EXPECT_TRUE(bitsandbytes_config(*bert).ends_with(
      R"(, llm_int8_skip_modules=["classifier"]))"));
}

TEST(PrincipalPart, IsThatOfAWholeDecomposition) {
  at::manual_seed(0);
  // Noise has the closest singular values, and so converges slowest.
  for (const auto& [matrix, rank] :
       {std::pair(at::randn({400, 600}), 8),
        {at::randn({300, 200}), 1},
        {at::randn({5, 9}), 5},
        {at::randn({90, 2}).mm(at::randn({2, 70})), 4}}) {
    const auto [u, s, v] = at::linalg_svd(matrix.to(at::kDouble), false);
    const auto values = s.slice(0, 0, rank);
    const auto [left, right] = principal_part(matrix, rank);
    EXPECT_LT(relative_difference(
                  left.mm(right),
                  u.slice(1, 0, rank).mul(values).mm(v.slice(0, 0, rank))),
              1e-4);
    EXPECT_LT(relative_difference(left.square().sum(0), values), 1e-5);
    EXPECT_LT(relative_difference(right.square().sum(1), values), 1e-5);
  }
  const auto [left, right] = principal_part(at::ones({40, 50}).zero_(), 3);
  EXPECT_EQ(left.mm(right).abs().max().item<double>(), 0);
  EXPECT_THROW(principal_part(at::ones({4, 5}).fill_(NAN), 2), InputError);
}

}  // namespace
}  // namespace ablate::testing

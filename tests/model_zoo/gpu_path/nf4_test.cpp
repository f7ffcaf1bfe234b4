#include <ATen/Context.h>
#include <ATen/ops/randn.h>
#include <gtest/gtest.h>

#include "model_zoo/ops/device.h"
#include "tests/model_zoo/stand_in/stand_in.h"
#include "tests/model_zoo/tensors.h"

namespace ablate::testing {
namespace {

TEST(GpuPath, KeepsNoDequantisedWeightForTheBackwardPass) {
  constexpr std::int64_t kLayers = 16;
  constexpr std::int64_t kSide = 256;
  const auto matrix = at::randn({kSide, kSide}).div(16);
  const auto check = [&](const AdapterOptions& options) {
    const auto device = stand_in_device();
    std::deque<Linear> linears;
    for (std::int64_t i = 0; i < kLayers; ++i) {
      auto& linear = linears.emplace_back("layers.0.q", matrix, at::Tensor());
      linear.compute_in(at::kHalf);
      linear.quantize(device);
    }
    const auto parameters = attach_adapters(linears, options, 1);
    const auto input =
        at::randn({1, kSide}).to(device, at::kHalf).requires_grad_();
    auto x = input;
    for (const auto& linear : linears) x = linear(x);
    take_counts();
    // What the device holds now, with the graph alive.
    const auto held = take_counts().peak_memory;
    EXPECT_GT(held, kLayers * kSide * kSide / 2) << options.kind;
    EXPECT_LT(held, kLayers * kSide * kSide) << options.kind;
    x.sum().backward();
    EXPECT_GT(input.grad().abs().sum().item<float>(), 0);
  };
  check({.modules = {"other"}});
  for (const auto& kind : adapter_names()) {
    check({.kind = kind, .rank = 1, .modules = {"q"}});
  }
  check({.kind = "dora", .rank = 1, .dropout = 0.1, .modules = {"q"}});
  const PlainComputation plain;
  check({.rank = 1, .modules = {"q"}});
}

}  // namespace
}  // namespace ablate::testing

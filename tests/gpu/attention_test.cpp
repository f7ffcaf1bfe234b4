// Attention's fast form against its plain one on $ABLATE_TEST_DEVICE, at
// lengths that span several of a kernel's tiles. The tiny models' texts fit in
// one.

#include <ATen/Context.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/randn.h>
#include <gtest/gtest.h>

#include "common/user_folders.h"
#include "model_zoo/layers/prefix_tree.h"
#include "model_zoo/weights/precision.h"
#include "tests/model_zoo/tensors.h"

namespace ablate::testing {
namespace {

/// The output and, if it is `trained`, the three gradients.
std::vector<at::Tensor> attended(const Batch& batch, const Placement& placement,
                                 std::int64_t head_size, std::int64_t window,
                                 bool trained) {
  at::manual_seed(0);
  const auto drawn = [&](std::int64_t heads) {
    return at::randn({batch.tokens.size(0), heads, head_size})
        .to(placement.device, placement.type)
        .requires_grad_(trained);
  };
  const std::vector inputs{drawn(4), drawn(2), drawn(2)};
  std::vector results{attention(inputs[0], inputs[1], inputs[2],
                                batch.mask_of_all, {.window = window})};
  if (!trained) return results;
  results[0].backward(drawn(4).detach().flatten(1));
  for (const auto& input : inputs) results.push_back(input.grad());
  return results;
}

void expect_the_forms_agree(const Batch& batch, const Placement& placement) {
  const double tolerance = placement.type == at::kFloat  ? 1e-5
                           : placement.type == at::kHalf ? 0x1p-9
                                                         : 0x1p-6;
  for (const std::int64_t head_size : {64, 128, 256}) {
    for (const auto window : {kNoWindow, std::int64_t{64}, std::int64_t{150}}) {
      for (const bool trained : {false, true}) {
        const auto fast =
            attended(batch, placement, head_size, window, trained);
        const PlainComputation plain_forms;
        const auto plain =
            attended(batch, placement, head_size, window, trained);
        for (size_t i = 0; i < plain.size(); ++i) {
          EXPECT_LT(relative_difference(fast[i], plain[i]), tolerance)
              << placement.type << ", heads of " << head_size << ", window "
              << window << ", trained " << trained << ", result " << i;
        }
      }
    }
  }
}

TEST(LongAttention, AgreesWithThePlainForm) {
  const auto device = environment_value("ABLATE_TEST_DEVICE").value_or("cpu");
  // A tree with two forks, and a text by itself.
  std::vector<Tokens> texts{Tokens(330, 1), Tokens(400, 1), Tokens(200, 1),
                            Tokens(131, 2)};
  texts[1][260] = 3;
  texts[2][70] = 3;
  std::vector<Sequence> sequences;
  sequences.reserve(texts.size());
  for (const auto& tokens : texts) sequences.push_back({tokens});
  const std::vector<std::span<const Token>> sources{texts[0], texts[3]};
  for (const auto& precision :
       {std::string("fp32"),
        environment_value("ABLATE_TEST_PRECISION").value_or("bf16")}) {
    const auto placement = placement_for(precision, device);
    expect_the_forms_agree(pack(sequences, placement.device).batch, placement);
    expect_the_forms_agree(
        side_by_side(sources, /*causal=*/false, placement.device), placement);
  }
}

}  // namespace
}  // namespace ablate::testing

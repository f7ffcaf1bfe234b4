#include "model_zoo/layers/cross_entropy.h"

#include <ATen/core/Reduction.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/zeros.h>

#include "model_zoo/layers/gradient.h"
#include "model_zoo/layers/products.h"
#include "model_zoo/layers/vectorised.h"

namespace ablate {
namespace {

constexpr std::int64_t kLogitRows = 128;

/// Gradients are taken before the trainer's loss scale is known. This one keeps
/// small probabilities within fp16's range.
constexpr double kOwnLossScale = 256;

at::Tensor whole_cross_entropy(const at::Tensor& states, const at::Tensor& head,
                               const at::Tensor& labels) {
  return at::cross_entropy_loss(project(states, head).to(at::kFloat), labels,
                                {}, at::Reduction::Sum);
}

at::Tensor leaf_like(const at::Tensor& x) {
  return x.detach().requires_grad_(x.requires_grad());
}

}  // namespace

at::Tensor head_cross_entropy(const at::Tensor& states, const at::Tensor& head,
                              const at::Tensor& labels) {
  if (states.size(0) <= kLogitRows || PlainComputation::is_on()) {
    return whole_cross_entropy(states, head, labels);
  }
  const std::vector leaves{leaf_like(states), leaf_like(head)};
  const auto total = at::zeros({}, states.device());
  for (std::int64_t first = 0; first < states.size(0); first += kLogitRows) {
    const auto loss = whole_cross_entropy(
        leaves[0].slice(0, first, first + kLogitRows), leaves[1],
        labels.slice(0, first, first + kLogitRows));
    if (loss.requires_grad()) loss.mul(kOwnLossScale).backward();
    total.add_(loss.detach());
  }
  return with_gradient(total, {states, head}, [=](const at::Tensor& above) {
    std::vector<at::Tensor> below;
    for (const auto& leaf : leaves) {
      const auto& own = leaf.grad();
      below.push_back(own.defined()
                          ? own.to(at::kFloat).mul(above.div(kOwnLossScale))
                          : own);
    }
    return below;
  });
}

}  // namespace ablate

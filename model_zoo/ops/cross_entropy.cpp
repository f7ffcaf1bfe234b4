#include "model_zoo/ops/cross_entropy.h"

#include <ATen/core/Reduction.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/zeros.h>

#include "model_zoo/ops/gradient.h"
#include "model_zoo/ops/products.h"
#include "model_zoo/ops/vectorised.h"

namespace ablate {
namespace {

/// Gradients are taken before the trainer's loss scale is known. This one keeps
/// small probabilities within fp16's range.
constexpr double kOwnLossScale = 256;

at::Tensor whole_cross_entropy(const at::Tensor& states, const Head& head,
                               const at::Tensor& labels, double smoothing) {
  return at::cross_entropy_loss(head.logits(states), labels, {},
                                at::Reduction::Sum, /*ignore_index=*/-100,
                                smoothing);
}

}  // namespace

at::Tensor Head::logits(const at::Tensor& states) const {
  auto scores = project(states, weight).to(at::kFloat);
  if (bias.defined()) scores = scores.add(bias.flatten());
  return soft_cap > 0 ? scores.div(soft_cap).tanh_().mul(soft_cap) : scores;
}

at::Tensor head_cross_entropy(const at::Tensor& states, const Head& head,
                              const at::Tensor& labels, double smoothing) {
  const auto rows = logit_rows_at_once(head.weight.requires_grad());
  if (states.size(0) <= rows || PlainComputation::is_on()) {
    return whole_cross_entropy(states, head, labels, smoothing);
  }
  std::vector inputs{states, head.weight};
  if (head.bias.defined()) inputs.push_back(head.bias);
  auto leaves = inputs;
  for (auto& x : leaves) x = x.detach().requires_grad_(x.requires_grad());
  const Head own{leaves[1], head.bias.defined() ? leaves[2] : head.bias,
                 head.soft_cap};
  const auto total = at::zeros({}, states.device());
  for (std::int64_t first = 0; first < states.size(0); first += rows) {
    const auto loss =
        whole_cross_entropy(leaves[0].slice(0, first, first + rows), own,
                            labels.slice(0, first, first + rows), smoothing);
    if (loss.requires_grad()) loss.mul(kOwnLossScale).backward();
    total.add_(loss.detach());
  }
  return with_gradient(total, inputs, [=](const at::Tensor& grad_output) {
    std::vector<at::Tensor> grad_inputs;
    for (const auto& leaf : leaves) {
      auto found = std::exchange(leaf.mutable_grad(), {});
      if (found.defined()) {
        found = found.to(at::kFloat).mul_(grad_output.div(kOwnLossScale));
      }
      grad_inputs.push_back(std::move(found));
    }
    return grad_inputs;
  });
}

}  // namespace ablate

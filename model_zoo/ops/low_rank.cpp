#include "model_zoo/ops/low_rank.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros_like.h>

#include "model_zoo/ops/gradient.h"
#include "model_zoo/ops/low_rank_cuda.h"
#include "model_zoo/ops/products.h"
#include "model_zoo/ops/vectorised.h"

namespace ablate {
namespace {

/// For y = u∘gain, the gradients of u and of the gain, in fp32. They come from
/// y, which the next layer mostly keeps anyway. A gain is zero only where the
/// frozen row is, and then u stays zero too.
std::pair<at::Tensor, at::Tensor> gain_gradients(const at::Tensor& grad_output,
                                                 const at::Tensor& y,
                                                 const at::Tensor& gain) {
  at::Tensor grad_input;
  at::Tensor sums;
  if (is_vectorised(y)) {
    grad_input = at::empty(y.sizes());
    sums = at::zeros_like(gain);
    with_loops([&](auto loops) {
      loops.gain_backward({y.scalar_type(), y.size(0), y.size(1)},
                          gain.const_data_ptr<float>(), y.const_data_ptr(),
                          grad_output.const_data_ptr(),
                          grad_input.data_ptr<float>(), sums.data_ptr<float>());
    });
  } else {
    grad_input = grad_output.mul(gain);
    sums = grad_output.to(at::kFloat).mul(y).sum(0);
  }
  return {grad_input, sums.div_(gain).masked_fill_(gain.eq(0), 0)};
}

/// `wide` in the activations' `type`, if the device multiplies in that.
at::Tensor operand_of(const at::Tensor& wide, at::ScalarType type) {
  return multiplies_in(type, wide.device()) ? wide.to(type) : wide;
}

at::Tensor thin_product_of(const at::Tensor& left, const at::Tensor& right) {
  auto result = left.new_zeros({left.size(0), right.size(1)});
  add_thin_product(result, left, right);
  return result;
}

}  // namespace

/// A GPU that cannot multiply in the type of x widens it, as a CPU does.
bool computes_updates_together(const at::Tensor& x) {
  return takes_cuda_forms(x.device()) &&
         multiplies_in(x.scalar_type(), x.device());
}

at::Tensor LowRankUpdate::product(const at::Tensor& x,
                                  const FrozenWeight& weight) const {
  if (computes_updates_together(x)) {
    const UpdatedWeight alone{this, weight};
    return StackedUpdates::products(x, {&alone, 1}).front();
  }
  const auto gains = gain(weight);
  if (!takes_plain_forms(x.device())) return cpu_product(x, weight, gains);
  const auto y = change(x).add(project(x, weight));
  return (gains.defined() ? y.mul(gains) : y).to(x.scalar_type());
}

at::Tensor LowRankUpdate::cpu_product(const at::Tensor& x,
                                      const FrozenWeight& weight,
                                      const at::Tensor& gain) const {
  const auto type = x.scalar_type();
  const auto up = scaled_b();
  const auto wide = x.detach().to(at::kFloat);
  const auto hidden = wide_product(wide, a_.detach().t());
  auto y = frozen_product(operand_of(wide, type), weight);
  add_thin_product(y, hidden, up);
  std::vector inputs{x, a_, b_};
  if (gain.defined()) {
    y.mul_(gain.detach());
    inputs.push_back(gain);
  }
  y = y.to(type);
  const auto output = gain.defined() ? y.detach() : at::Tensor();
  return with_gradient(y, inputs, [=, this](const at::Tensor& grad_output) {
    std::vector<at::Tensor> grad_inputs(output.defined() ? 4 : 3);
    at::Tensor dy;
    if (output.defined()) {
      std::tie(dy, grad_inputs[3]) = gain_gradients(grad_output, output, gain);
    } else {
      dy = grad_output.to(at::kFloat);
    }
    const auto d_hidden = wide_product(dy, up.t());
    grad_inputs[2] = thin_product_of(hidden.t(), dy).mul_(scale_).t();
    grad_inputs[1] = thin_product_of(d_hidden.t(), x.to(at::kFloat));
    if (x.requires_grad()) {
      grad_inputs[0] = frozen_product_backward(operand_of(dy, type), weight);
      add_thin_product(grad_inputs[0], d_hidden, a_);
    }
    return grad_inputs;
  });
}

void LowRankUpdate::apply(const at::Tensor& product, const at::Tensor& x,
                          const FrozenWeight& weight) const {
  const at::NoGradGuard unseen;
  add_thin_product(product, wide_product(x, a_.t()), scaled_b());
  if (magnitude_.defined()) product.mul_(gain(weight));
}

at::Tensor LowRankUpdate::change(const at::Tensor& x) const {
  const auto type = computes_updates_together(x) ? x.scalar_type() : at::kFloat;
  return x.to(type).mm(a_.to(type).t()).mul(scale_).mm(b_.to(type).t());
}

at::Tensor LowRankUpdate::gain(const FrozenWeight& weight) const {
  return magnitude_.defined() ? magnitude_.div(row_norms(weight)) : magnitude_;
}

at::Tensor LowRankUpdate::merged(const FrozenWeight& weight) const {
  const auto sum = weight.dense().to(at::kFloat).addmm(b_, a_, 1, scale_);
  return magnitude_.defined() ? sum.mul_(gain(weight).unsqueeze(1)) : sum;
}

/// With U = s·Bᵀ, the update adds Σ U∘(2·A·Wᵀ + A·Aᵀ·U) to their squares, so
/// the dense update is never formed.
const at::Tensor& LowRankUpdate::row_norms(const FrozenWeight& weight) const {
  if (norms_version_ == version()) return norms_;
  const at::NoGradGuard no_gradients;
  // A row of zeros, as pruning leaves, must not give 0 / 0.
  norms_ = frozen_product(a_, weight)
               .addmm_(a_.mm(a_.t()), scaled_b(), /*beta=*/2)
               .mul_(scaled_b())
               .sum(0)
               .add_(frozen_squares_)
               .clamp_min_(1e-24)
               .sqrt_();
  norms_version_ = version();
  return norms_;
}

const at::Tensor& LowRankUpdate::scaled_b() const {
  if (scaled_version_ == version()) return scaled_b_;
  scaled_b_ = b_.detach().mul(scale_).t().contiguous();
  scaled_version_ = version();
  return scaled_b_;
}

std::vector<at::Tensor> low_rank_products(
    const at::Tensor& x, std::span<const UpdatedWeight> weights) {
  if (computes_updates_together(x) && !weights.empty()) {
    return StackedUpdates::products(x, weights);
  }
  std::vector<at::Tensor> results;
  for (const auto& [update, weight] : weights) {
    results.push_back(update->product(x, weight));
  }
  return results;
}

at::Tensor low_rank_by_rows(const at::Tensor& x, const FrozenWeight& weight,
                            std::span<const UpdatedRows> stretches) {
  const auto wide = x.to(at::kFloat);
  const auto y = frozen_product(operand_of(wide, x.scalar_type()), weight);
  for (std::int64_t first = 0; const auto& [update, count] : stretches) {
    update->apply(y.narrow(0, first, count), wide.narrow(0, first, count),
                  weight);
    first += count;
  }
  return y.to(x.scalar_type());
}

at::Tensor low_rank_gated(Activation activation, const at::Tensor& x,
                          const UpdatedWeight& gate, const UpdatedWeight& up) {
  const std::array weights{gate, up};
  if (computes_updates_together(x)) {
    return StackedUpdates::gated_products(activation, x, weights);
  }
  const auto both = low_rank_products(x, weights);
  return gated(activation, both[0], both[1]);
}

at::Tensor low_rank_layer_output(const at::Tensor& residual,
                                 const at::Tensor& x,
                                 const UpdatedWeight& weight) {
  if (!computes_updates_together(x) || !is_recomputing()) {
    return residual.add(weight.update->product(x, weight.weight));
  }
  const auto y =
      StackedUpdates::products(x, {&weight, 1}, /*values_wanted=*/false);
  return with_gradient(at::empty_like(residual), {residual, y.front()},
                       [](const at::Tensor& grad_output) {
                         return std::vector{grad_output, grad_output};
                       });
}

}  // namespace ablate

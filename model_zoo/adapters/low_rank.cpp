#include "model_zoo/adapters/low_rank.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>

#include "model_zoo/layers/gradient.h"
#include "model_zoo/layers/large_product.h"
#include "model_zoo/layers/products.h"
#include "model_zoo/layers/vectorised.h"

namespace ablate {
namespace {

/// For y = u∘gain, the gradients of u and of the gain, in fp32. They come from
/// y, which the next layer mostly keeps anyway. A gain is zero only where the
/// frozen row is, and then u stays zero too.
std::pair<at::Tensor, at::Tensor> gain_gradients(const at::Tensor& above,
                                                 const at::Tensor& y,
                                                 const at::Tensor& gain) {
  at::Tensor below;
  at::Tensor sums;
  if (is_vectorised(y)) {
    below = at::empty(y.sizes());
    sums = at::zeros_like(gain);
    with_loops([&](auto loops) {
      loops.gain_backward({y.scalar_type(), y.size(0), y.size(1)},
                          gain.const_data_ptr<float>(), y.const_data_ptr(),
                          above.const_data_ptr(), below.data_ptr<float>(),
                          sums.data_ptr<float>());
    });
  } else {
    below = above.mul(gain);
    sums = above.to(at::kFloat).mul(y).sum(0);
  }
  return {below, sums.div_(gain).masked_fill_(gain.eq(0), 0)};
}

/// `wide` in the activations' `type`, if the device multiplies in that.
at::Tensor frozen_product(const at::Tensor& wide, at::ScalarType type,
                          const at::Tensor& weight) {
  return wide_product(multiplies_in(type, wide.device()) ? wide.to(type) : wide,
                      weight);
}

at::Tensor thin_product_of(const at::Tensor& left, const at::Tensor& right) {
  auto result = left.new_zeros({left.size(0), right.size(1)});
  add_thin_product(result, left, right);
  return result;
}

}  // namespace

at::Tensor AdapterSite::add_parameter(const std::string& suffix,
                                      const at::Tensor& initial,
                                      double rate_factor) const {
  auto value = initial.to(linear.weight().device()).requires_grad_();
  parameters.push_back(
      {kPeftPrefix + linear.name() + suffix, value, rate_factor});
  return value;
}

LowRank::LowRank(const AdapterSite& site)
    : scale_(site.options.alpha / static_cast<double>(site.options.rank)),
      dropout_(site.options.dropout) {
  const auto out = site.linear.weight().size(0);
  const auto in = site.linear.weight().size(1);
  const double bound = 1 / std::sqrt(in);
  a_ = site.add_parameter(
      ".lora_A.weight",
      at::empty({site.options.rank, in}).uniform_(-bound, bound, site.random),
      1);
  b_ = site.add_parameter(".lora_B.weight", at::zeros({out, site.options.rank}),
                          site.boost);
}

bool LowRank::drops() const {
  return dropout_ > 0 && at::GradMode::is_enabled();
}

at::Tensor LowRank::dropped(const at::Tensor& x) const {
  return at::dropout(x, dropout_, /*train=*/true);
}

at::Tensor LowRank::product(const at::Tensor& x, const at::Tensor& weight,
                            const at::Tensor& gain) const {
  const auto type = x.scalar_type();
  if (PlainComputation::is_on()) {
    const auto y = change(x).add(project(x, weight));
    return (gain.defined() ? y.mul(gain) : y).to(type);
  }
  const auto up = scaled_b();
  const auto wide = x.detach().to(at::kFloat);
  const auto hidden = wide_product(wide, a_.detach().t());
  auto y = frozen_product(wide, type, weight.t());
  add_thin_product(y, hidden, up);
  std::vector inputs{x, a_, b_};
  if (gain.defined()) {
    y.mul_(gain.detach());
    inputs.push_back(gain);
  }
  y = y.to(type);
  const auto output = gain.defined() ? y.detach() : at::Tensor();
  return with_gradient(y, inputs, [=, this](const at::Tensor& above) {
    std::vector<at::Tensor> below(output.defined() ? 4 : 3);
    at::Tensor dy;
    if (output.defined()) {
      std::tie(dy, below[3]) = gain_gradients(above, output, gain);
    } else {
      dy = above.to(at::kFloat);
    }
    const auto d_hidden = wide_product(dy, up.t());
    below[2] = thin_product_of(hidden.t(), dy).mul_(scale_).t();
    below[1] = thin_product_of(d_hidden.t(), x.to(at::kFloat));
    if (x.requires_grad()) {
      below[0] = frozen_product(dy, type, weight);
      add_thin_product(below[0], d_hidden, a_);
    }
    return below;
  });
}

at::Tensor LowRank::change(const at::Tensor& x) const {
  return x.to(at::kFloat).mm(a_.t()).mul(scale_).mm(b_.t());
}

at::Tensor LowRank::merged(const at::Tensor& weight) const {
  return weight.to(at::kFloat).addmm(b_, a_, 1, scale_);
}

/// With U = s·Bᵀ, that is Σ U∘(2·A·Wᵀ + A·Aᵀ·U), so the dense update is never
/// formed.
at::Tensor LowRank::added_squares(const at::Tensor& weight) const {
  const at::NoGradGuard no_gradients;
  return wide_product(a_, weight.t())
      .addmm_(a_.mm(a_.t()), scaled_b(), /*beta=*/2)
      .mul_(scaled_b())
      .sum(0);
}

const at::Tensor& LowRank::scaled_b() const {
  if (std::exchange(scaled_version_, version()) != version()) {
    scaled_b_ = b_.detach().mul(scale_).t().contiguous();
  }
  return scaled_b_;
}

}  // namespace ablate

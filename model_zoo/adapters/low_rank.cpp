#include "model_zoo/adapters/low_rank.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <cmath>

namespace ablate {

at::Tensor AdapterSite::add_parameter(const std::string& suffix,
                                      const at::Tensor& initial,
                                      double rate_factor) const {
  auto value = initial.to(linear.weight().device()).requires_grad_();
  parameters.push_back(
      {"base_model.model." + linear.name() + suffix, value, rate_factor});
  return value;
}

LowRank::LowRank(const AdapterSite& site)
    : scale(site.options.alpha / static_cast<double>(site.options.rank)),
      dropout(site.options.dropout) {
  const auto out = site.linear.weight().size(0);
  const auto in = site.linear.weight().size(1);
  const double bound = 1 / std::sqrt(in);
  a = site.add_parameter(
      ".lora_A.weight",
      at::empty({site.options.rank, in}).uniform_(-bound, bound, site.random),
      1);
  b = site.add_parameter(".lora_B.weight", at::zeros({out, site.options.rank}),
                         site.boost);
}

bool LowRank::drops() const {
  return dropout > 0 && at::GradMode::is_enabled();
}

at::Tensor LowRank::dropped(const at::Tensor& x) const {
  return drops() ? at::dropout(x, dropout, /*train=*/true) : x;
}

at::Tensor LowRank::added_to(const at::Tensor& y, const at::Tensor& x) const {
  return y.to(at::kFloat).addmm_(x.to(at::kFloat).mm(a.t()), b.t(), 1, scale);
}

at::Tensor LowRank::merged(const at::Tensor& weight) const {
  return weight.addmm(b, a, 1, scale);
}

}  // namespace ablate

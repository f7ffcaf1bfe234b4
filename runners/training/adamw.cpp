#include "runners/training/adamw.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>

namespace ablate {
namespace {

constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.999;
constexpr double kAdamEpsilon = 1e-8;

}  // namespace

AdamW::AdamW(const Parameters& parameters, double weight_decay)
    : weight_decay_(weight_decay) {
  for (const auto& parameter : parameters) {
    const auto zeros = [&] { return at::zeros_like(parameter.value); };
    parameter.value.mutable_grad() = zeros();
    slots_.push_back({parameter, zeros(), zeros()});
  }
}

void AdamW::clear_gradients() {
  for (auto& slot : slots_) slot.parameter.value.grad().zero_();
}

double AdamW::gradient_norm() const {
  std::vector<at::Tensor> norms;
  norms.reserve(slots_.size());
  for (const auto& slot : slots_) {
    norms.push_back(slot.parameter.value.grad().norm());
  }
  return at::stack(norms).norm().item<double>();
}

void AdamW::update(std::int64_t step, double rate, double gradient_factor) {
  const at::NoGradGuard no_gradients;
  const double mean_bias = 1 - std::pow(kBeta1, step);
  const double root_bias = std::sqrt(1 - std::pow(kBeta2, step));
  for (auto& [parameter, mean, mean_square] : slots_) {
    const auto& value = parameter.value;
    const double own_rate = rate * parameter.rate_factor;
    const auto gradient = value.grad().mul(gradient_factor);
    if (value.dim() > 1) value.mul_(1 - (own_rate * weight_decay_));
    mean.lerp_(gradient, 1 - kBeta1);
    mean_square.mul_(kBeta2).addcmul_(gradient, gradient, 1 - kBeta2);
    value.addcdiv_(mean, mean_square.sqrt().div_(root_bias).add_(kAdamEpsilon),
                   -own_rate / mean_bias);
  }
}

NamedTensors AdamW::state() const {
  NamedTensors state;
  for (const auto& [parameter, mean, mean_square] : slots_) {
    state[parameter.name] = parameter.value;
    state[parameter.name + ".mean"] = mean;
    state[parameter.name + ".mean_square"] = mean_square;
  }
  return state;
}

}  // namespace ablate

#include "runners/kit/training/adamw.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>

namespace ablate {
namespace {

constexpr double kBeta1 = 0.9;
constexpr double kBeta2 = 0.999;
constexpr double kAdamEpsilon = 1e-8;

/// Zero for a parameter that the batch did not reach.
const at::Tensor& gradient_of(const at::Tensor& value) {
  if (!value.grad().defined()) value.mutable_grad() = at::zeros_like(value);
  return value.grad();
}

}  // namespace

AdamW::AdamW(const Parameters& parameters, double weight_decay)
    : weight_decay_(weight_decay) {
  for (const auto& parameter : parameters) {
    const auto zeros = [&] { return at::zeros_like(parameter.value); };
    slots_.push_back({parameter, zeros(), zeros()});
  }
}

void AdamW::clear_gradients() {
  // Autograd then keeps the first that it computes, and adds nothing.
  for (auto& slot : slots_) slot.parameter.value.mutable_grad().reset();
}

double AdamW::gradient_norm() const {
  std::vector<at::Tensor> gradients;
  gradients.reserve(slots_.size());
  for (const auto& slot : slots_) {
    gradients.push_back(gradient_of(slot.parameter.value));
  }
  return at::stack(at::_foreach_norm(gradients)).norm().item<double>();
}

void AdamW::update(std::int64_t step, double rate, double gradient_factor) {
  const at::NoGradGuard no_gradients;
  const auto options = slots_.front().mean.options();
  const auto steps = at::scalar_tensor(step, options);
  const auto divisor = at::scalar_tensor(1 / gradient_factor, options);
  // One tensor alone would keep only a few of a GPU's cores busy.
  struct Group {
    std::vector<at::Tensor> values, gradients, means, mean_squares;
  };
  std::map<std::pair<double, double>, Group> groups;  // By rate and decay.
  for (auto& [parameter, mean, mean_square] : slots_) {
    const auto& value = parameter.value;
    auto& group = groups[{rate * parameter.rate_factor,
                          value.dim() > 1 ? weight_decay_ : 0}];
    group.values.push_back(value);
    group.gradients.push_back(gradient_of(value));
    group.means.push_back(mean);
    group.mean_squares.push_back(mean_square);
    // The fused step does not, and adapters keep results until it changes.
    value.unsafeGetTensorImpl()->bump_version();
  }
  for (const auto& [rate_and_decay, group] : groups) {
    at::_fused_adamw_(
        group.values, group.gradients, group.means, group.mean_squares, {},
        std::vector(group.values.size(), steps), rate_and_decay.first, kBeta1,
        kBeta2, rate_and_decay.second, kAdamEpsilon, /*amsgrad=*/false,
        /*maximize=*/false, divisor);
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

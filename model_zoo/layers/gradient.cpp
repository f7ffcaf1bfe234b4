#include "model_zoo/layers/gradient.h"

#include <ATen/Context.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <utility>

namespace ablate {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

struct GivenGradient : torch::autograd::Function<GivenGradient> {
  struct Rule : torch::CustomClassHolder {
    at::Tensor output;
    Backward backward;
  };

  static at::Tensor forward(AutogradContext* context, at::TensorList /*inputs*/,
                            const c10::intrusive_ptr<Rule>& rule) {
    context->saved_data["rule"] = c10::IValue::make_capsule(rule);
    return std::exchange(rule->output, {});
  }

  static variable_list backward(AutogradContext* context,
                                const variable_list& gradients) {
    auto& rule = dynamic_cast<Rule&>(*context->saved_data["rule"].toCapsule());
    auto results = std::exchange(rule.backward, {})(gradients[0].contiguous());
    results.emplace_back();  // For `rule`.
    return results;
  }
};

}  // namespace

at::Tensor with_gradient(const at::Tensor& output, at::TensorList inputs,
                         Backward backward) {
  if (!at::GradMode::is_enabled() ||
      std::ranges::none_of(inputs, &at::Tensor::requires_grad)) {
    return output;
  }
  const auto rule = c10::make_intrusive<GivenGradient::Rule>();
  rule->output = output;
  rule->backward = std::move(backward);
  return GivenGradient::apply(inputs, rule);
}

at::Tensor recomputed(const LayerFunction& layer, const at::Tensor& x) {
  auto random = at::globalContext().defaultGenerator(x.device());
  const auto draws = random.get_state();
  // With gradients on, dropout acts. The graph goes with the temporary.
  const auto output = layer(x.detach()).detach();

  // The layer's parameters need a backward pass even where x does not.
  const auto anchor = x.new_empty({0}).requires_grad_();
  return with_gradient(
      output, {x, anchor}, [=](const at::Tensor& above) mutable {
        const at::AutoGradMode recording(true);
        const auto later_draws = random.get_state();
        random.set_state(draws);
        const auto input = x.detach().requires_grad_(x.requires_grad());
        const auto again = layer(input);
        random.set_state(later_draws);
        if (again.requires_grad()) again.backward(above);
        return std::vector{input.grad(), at::Tensor()};
      });
}

}  // namespace ablate

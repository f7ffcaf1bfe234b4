#include "model_zoo/layers/linear.h"

#include <torch/csrc/autograd/custom_function.h>

#include "model_zoo/weights/precision.h"

namespace ablate {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// Small enough for the allocator to reuse, where a whole 7B matrix is not.
constexpr std::int64_t kWidenedElements = 1 << 22;

at::Tensor widened_mm(const at::Tensor& left, const at::Tensor& right) {
  const auto wide = left.to(at::kFloat);
  auto result = left.new_empty({left.size(0), right.size(1)});
  const auto width = std::max<std::int64_t>(kWidenedElements / left.size(1), 1);
  for (std::int64_t first = 0; first < right.size(1); first += width) {
    result.slice(1, first, first + width)
        .copy_(wide.mm(right.slice(1, first, first + width).to(at::kFloat)));
  }
  return result;
}

/// Autograd by itself would keep the fp32 copy of every weight for backward.
struct WidenedProduct : torch::autograd::Function<WidenedProduct> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& x,
                            const at::Tensor& weight) {
    context->save_for_backward({weight});
    return widened_mm(x, weight.t());
  }

  static variable_list backward(AutogradContext* context,
                                const variable_list& gradients) {
    return {widened_mm(gradients[0], context->get_saved_variables()[0]), {}};
  }
};

}  // namespace

at::Tensor frozen_product(const at::Tensor& x, const at::Tensor& weight) {
  return is_emulated({weight.scalar_type(), weight.device()})
             ? WidenedProduct::apply(x, weight)
             : x.mm(weight.t());
}

at::Tensor Linear::operator()(const at::Tensor& x) const {
  auto y =
      adapter_ ? adapter_->product(x, weight_) : frozen_product(x, weight_);
  if (bias_.defined()) y.add_(bias_);
  return y.to(x.scalar_type());
}

void Linear::merge_if_exact() {
  if (!adapter_ || weight_.scalar_type() != at::kFloat) return;
  const at::NoGradGuard no_gradients;
  weight_ = adapter_->merged(weight_);
  adapter_.reset();
}

}  // namespace ablate

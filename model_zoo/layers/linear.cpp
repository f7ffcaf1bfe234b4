#include "model_zoo/layers/linear.h"

#include <ATen/core/grad_mode.h>

#include "model_zoo/layers/products.h"

namespace ablate {

at::Tensor Linear::operator()(const at::Tensor& x) const {
  auto y = adapter_ ? adapter_->product(x, weight()) : project(x, weight());
  return bias_.defined() ? y.add(bias_.to(y.scalar_type())) : y;
}

at::Tensor Linear::merged_weight() const {
  const at::NoGradGuard no_gradients;
  return adapter_ ? adapter_->merged(weight()) : weight().to(at::kFloat);
}

void Linear::merge_if_exact() {
  if (!adapter_ || matrix_.scalar_type() != at::kFloat) return;
  matrix_ = merged_weight().contiguous();
  transposed_ = false;
  adapter_.reset();
}

}  // namespace ablate

#include "model_zoo/layers/linear.h"

#include <ATen/core/grad_mode.h>

#include "model_zoo/ops/products.h"

namespace ablate {

at::Tensor Linear::operator()(const at::Tensor& x) const {
  return biased(adapter_ ? adapter_->product(x, weight())
                         : project(x, weight()));
}

at::Tensor Linear::biased(const at::Tensor& y) const {
  if (!bias_.defined()) return y;
  const auto bias =
      (adapter_ ? adapter_->bias(bias_) : bias_).to(y.scalar_type());
  // A backward pass may have kept y.
  return at::GradMode::is_enabled() ? y.add(bias) : y.add_(bias);
}

std::vector<at::Tensor> Linear::all(const at::Tensor& x,
                                    const std::vector<const Linear*>& linears) {
  std::vector<UpdatedWeight> updated;
  for (const auto* linear : linears) {
    if (const auto* update = linear->low_rank_update()) {
      updated.push_back({update, linear->weight()});
    }
  }
  auto products = computes_updates_together(x) ? low_rank_products(x, updated)
                                               : std::vector<at::Tensor>();
  auto next = products.begin();
  std::vector<at::Tensor> outputs;
  outputs.reserve(linears.size());
  for (const auto* linear : linears) {
    const bool done =
        next != products.end() && linear->low_rank_update() != nullptr;
    outputs.push_back(done ? linear->biased(std::exchange(*next++, {}))
                           : (*linear)(x));
  }
  return outputs;
}

at::Tensor Linear::gated(Activation activation, const at::Tensor& x,
                         const Linear& gate, const Linear& up) {
  const auto fuses = [](const Linear& linear) {
    return linear.low_rank_update() != nullptr && !linear.bias_.defined();
  };
  if (fuses(gate) && fuses(up)) {
    return low_rank_gated(activation, x,
                          {gate.low_rank_update(), gate.weight()},
                          {up.low_rank_update(), up.weight()});
  }
  const auto both = all(x, {&gate, &up});
  return ablate::gated(activation, both[0], both[1]);
}

at::Tensor Linear::layer_output(const at::Tensor& residual,
                                const at::Tensor& x) const {
  const auto* update = low_rank_update();
  return update == nullptr || bias_.defined()
             ? residual.add((*this)(x))
             : low_rank_layer_output(residual, x, {update, weight()});
}

void Linear::quantize(at::Device device) {
  quantized_.emplace(quantize_nf4(unquantized_weight(), type_, device));
}

void Linear::replace_weight(const at::Tensor& replacement) {
  if (quantized_) {
    quantized_.emplace(quantize_nf4(replacement, type_, quantized_->device()));
    return;
  }
  // In place, so that Weights lets go of the old one too.
  matrix_.set_data(
      (transposed_ ? replacement.t() : replacement).to(type_).contiguous());
}

at::Tensor Linear::merged_weight() const {
  const at::NoGradGuard no_gradients;
  return adapter_ ? adapter_->merged(weight())
                  : weight().dense().to(at::kFloat);
}

at::Tensor Linear::merged_bias() const {
  const at::NoGradGuard no_gradients;
  return (adapter_ ? adapter_->bias(bias_) : bias_).to(at::kFloat);
}

void Linear::merge_if_exact() {
  if (!adapter_ || quantized_ || matrix_.scalar_type() != at::kFloat) return;
  if (bias_.defined()) bias_ = merged_bias();
  matrix_ = merged_weight().contiguous();
  transposed_ = false;
  adapter_.reset();
}

}  // namespace ablate

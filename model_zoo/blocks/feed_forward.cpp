#include "model_zoo/blocks/feed_forward.h"

#include <ATen/ops/gelu.h>
#include <ATen/ops/silu.h>

#include "model_zoo/ops/gate.h"

namespace ablate {
namespace {

/// Empty for those that have no fused form.
std::optional<Activation> gate_activation(Nonlinearity nonlinearity) {
  if (nonlinearity == Nonlinearity::kSilu) return Activation::kSilu;
  if (nonlinearity == Nonlinearity::kTanhGelu) return Activation::kTanhGelu;
  return std::nullopt;
}

at::Tensor inner_states(const FeedForward& block, const at::Tensor& x) {
  const auto input = normed(block.residual.input_norm, x);
  const auto& inputs = block.projections.inputs;
  const auto fused = gate_activation(block.activation);
  if (fused && inputs.size() == 2) {
    return Linear::gated(*fused, input, *inputs[0], *inputs[1]);
  }
  auto parts = Linear::all(input, inputs);
  if (block.fused_gate) parts = parts[0].chunk(2, 1);
  if (parts.size() == 1) return nonlinear(block.activation, parts[0]);
  return fused ? gated(*fused, parts[0], parts[1])
               : nonlinear(block.activation, parts[0]).mul(parts[1]);
}

}  // namespace

at::Tensor nonlinear(Nonlinearity nonlinearity, const at::Tensor& x) {
  switch (nonlinearity) {
    case Nonlinearity::kGelu:
      return at::gelu(x);
    case Nonlinearity::kTanhGelu:
      return at::gelu(x, "tanh");
    case Nonlinearity::kRelu:
      return x.relu();
    case Nonlinearity::kSilu:
      return at::silu(x);
    case Nonlinearity::kTanh:
      break;
  }
  return x.tanh();
}

at::Tensor FeedForward::operator()(const Model& model,
                                   const at::Tensor& x) const {
  auto inner = inner_states(*this, x);
  if (inner_dropout) inner = model.dropped(inner);
  if (wide_output) inner = inner.to(at::kFloat);
  const auto& down = *projections.output;
  return residual.only_adds(model)
             ? down.layer_output(x.to(inner.dtype()), inner)
             : residual.sum(model, x, down(inner));
}

}  // namespace ablate

#include "model_zoo/blocks/feed_forward.h"

#include <ATen/ops/gelu.h>
#include <ATen/ops/silu.h>

#include "model_zoo/ops/gate.h"

namespace ablate {
namespace {

at::Tensor gated_by(Nonlinearity activation, const at::Tensor& gates,
                    const at::Tensor& up) {
  if (activation != Nonlinearity::kSilu &&
      activation != Nonlinearity::kTanhGelu) {
    return nonlinear(activation, gates).mul(up);
  }
  return gated(activation == Nonlinearity::kSilu ? Activation::kSilu
                                                 : Activation::kTanhGelu,
               gates.contiguous(), up.contiguous());
}

at::Tensor inner_states(const FeedForward& block, const at::Tensor& x) {
  auto parts = Linear::all(normed(block.residual.input_norm, x),
                           block.projections.inputs);
  if (block.fused_gate) parts = parts[0].chunk(2, 1);
  return parts.size() == 1 ? nonlinear(block.activation, parts[0])
                           : gated_by(block.activation, parts[0], parts[1]);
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

#include "model_zoo/ops/gate.h"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/silu.h>

#include "model_zoo/ops/gpu_kernel.h"
#include "model_zoo/ops/gradient.h"
#include "model_zoo/ops/vectorised.h"

namespace ablate {
namespace {

at::Tensor activated(Activation activation, const at::Tensor& gates) {
  return activation == Activation::kSilu ? at::silu(gates)
                                         : at::gelu(gates, "tanh");
}

at::Tensor cuda_gated(Activation activation, const at::Tensor& gates,
                      const at::Tensor& up) {
  const CudaGate gate{activation, with_dense_rows(gates), with_dense_rows(up)};
  return with_gradient(gate.output(), {gates, up},
                       [gate](const at::Tensor& grad_output) {
                         return gate.gradients(grad_output);
                       });
}

at::Tensor cpu_gated(Activation activation, const at::Tensor& gates,
                     const at::Tensor& up) {
  const auto y = at::empty_like(up);
  over_rows([&](auto loops, kernels::Block block, std::int64_t,
                auto... arrays) { loops.gate(block, activation, arrays...); },
            gates, up, y);
  return with_gradient(y, {gates, up}, [=](const at::Tensor& grad_output) {
    std::vector grad_inputs{at::empty_like(up), at::empty_like(up)};
    over_rows(
        [&](auto loops, kernels::Block block, std::int64_t, auto... arrays) {
          loops.gate_backward(block, activation, arrays...);
        },
        gates, up, grad_output, grad_inputs[0], grad_inputs[1]);
    return grad_inputs;
  });
}

KernelLaunch gate_launch(const char* name, const CudaGate& gate,
                         std::int64_t rows) {
  return {name,
          gate.up.scalar_type(),
          {.rows = rows,
           .columns = gate.up.size(1),
           .count = gate.up.size(0),
           .option = gate.activation == Activation::kTanhGelu ? 1 : 0}};
}

}  // namespace

at::Tensor CudaGate::output() const {
  auto y = up.new_empty(up.sizes());
  launch_kernel(gate_launch("Gate", *this, up.size(0)),
                {gates, up, gate_gains, up_gains}, {y});
  return y;
}

std::vector<at::Tensor> CudaGate::gradients(
    const at::Tensor& grad_output, const std::vector<at::Tensor>& sums) const {
  std::vector grads{up.new_empty(up.sizes()), up.new_empty(up.sizes())};
  launch_kernel(gate_launch("GateBackward", *this,
                            (sums[0].defined() ? sums[0] : up).size(0)),
                {gates, up, grad_output, gate_gains, up_gains},
                {grads[0], grads[1], sums[0], sums[1]});
  return grads;
}

at::Tensor gated(Activation activation, const at::Tensor& gates,
                 const at::Tensor& up) {
  if (is_vectorised(gates)) {
    return cpu_gated(activation, gates.contiguous(), up.contiguous());
  }
  if (takes_cuda_forms(gates.device())) {
    return cuda_gated(activation, gates, up);
  }
  return activated(activation, gates).mul(up);
}

}  // namespace ablate

#pragma once

#include <ATen/core/Tensor.h>

#include "model_zoo/kernels/kernels.h"

namespace ablate {

using kernels::Activation;

/// activation(gates) ∘ up
at::Tensor gated(Activation activation, const at::Tensor& gates,
                 const at::Tensor& up);

/// The CUDA form, by hand: autograd does not see it. It computes the activation
/// again for the gradients, where autograd would keep it. It also applies
/// DoRA's gains, which would otherwise cost a pass over each input.
struct CudaGate {
  Activation activation;
  at::Tensor gates;
  at::Tensor up;
  at::Tensor gate_gains;  // Both may be undefined.
  at::Tensor up_gains;

  at::Tensor output() const;

  /// Of `gates` and `up`. With gains, each column of the two `sums` adds up to
  /// that of its rescaled input times the gradient of that.
  std::vector<at::Tensor> gradients(const at::Tensor& grad_output,
                                    const std::vector<at::Tensor>& sums = {
                                        {}, {}}) const;
};

}  // namespace ablate

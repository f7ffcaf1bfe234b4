#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/ops/layer_norm.h>

namespace ablate {

/// Statistics are in fp32, and the gain is applied after rounding back.
struct RmsNorm {
  at::Tensor gain;
  double epsilon = 0;

  at::Tensor operator()(const at::Tensor& x) const {
    const auto wide = x.to(at::kFloat);
    const auto scale = (wide.square().mean(-1, true).add(epsilon)).rsqrt();
    return wide.mul(scale).to(x.scalar_type()).mul(gain);
  }
};

struct LayerNorm {
  at::Tensor gain;
  at::Tensor bias;
  double epsilon = 0;

  at::Tensor operator()(const at::Tensor& x) const {
    return at::layer_norm(x, gain.sizes(), gain, bias, epsilon);
  }
};

}  // namespace ablate

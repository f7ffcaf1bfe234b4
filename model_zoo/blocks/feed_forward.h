#pragma once

#include "model_zoo/blocks/residual.h"

namespace ablate {

enum class Nonlinearity { kGelu, kTanhGelu, kRelu, kSilu, kTanh };

at::Tensor nonlinear(Nonlinearity nonlinearity, const at::Tensor& x);

/// A layer's last block. With two inputs, the first gates the second.
struct FeedForward {
  Projections projections;
  Residual residual;
  Nonlinearity activation = Nonlinearity::kGelu;
  bool fused_gate = false;     // Its one input is the gate and then the other.
  bool inner_dropout = false;  // Before the last projection.
  bool wide_output = false;    // That projection and the sum are in fp32.

  at::Tensor operator()(const Model& model, const at::Tensor& x) const;
};

}  // namespace ablate

#pragma once

#include "model_zoo/ops/frozen_weight.h"

namespace ablate {

/// x·Wᵀ in the type of x [rows, in], for W [out, in] of any type.
at::Tensor project(const at::Tensor& x, const at::Tensor& weight);
at::Tensor project(const at::Tensor& x, const FrozenWeight& weight);

// The rest are for hand-written passes: autograd does not see them.

/// left·right in fp32. A 16-bit `right` is widened as it is read, unless
/// the device can multiply the two as they are.
at::Tensor wide_product(const at::Tensor& left, const at::Tensor& right);

/// x·Wᵀ, and grad_output·W, as wide_product() gives them. A CPU dequantises W a
/// piece at a time.
at::Tensor frozen_product(const at::Tensor& x, const FrozenWeight& weight);
at::Tensor frozen_product_backward(const at::Tensor& grad_output,
                                   const FrozenWeight& weight);

/// sum += left·right, all in fp32, where `left` is thin one way or the other.
void add_thin_product(const at::Tensor& sum, const at::Tensor& left,
                      const at::Tensor& right);

}  // namespace ablate

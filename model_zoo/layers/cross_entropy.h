#pragma once

#include <ATen/core/Tensor.h>

namespace ablate {

/// The summed cross-entropy of the logits states·headᵀ. They are the largest
/// tensors of a step, so only a few rows of them ever exist.
at::Tensor head_cross_entropy(const at::Tensor& states, const at::Tensor& head,
                              const at::Tensor& labels);

}  // namespace ablate

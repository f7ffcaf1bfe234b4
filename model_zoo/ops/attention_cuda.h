#pragma once

#include "model_zoo/ops/attention.h"

namespace ablate {

/// The CUDA form of attention(): flash attention where the GPU and the type
/// allow it, and otherwise libtorch's memory-efficient kernel. Options that the
/// kernel lacks take a padded batch, or the plain form.
at::Tensor cuda_attention(const at::Tensor& queries, const at::Tensor& keys,
                          const at::Tensor& values,
                          const AttentionMask& attention_mask,
                          const AttentionOptions& options);

}  // namespace ablate

#pragma once

// The forms of attention() that are made of libtorch's ordinary operators, and
// so have every option.

#include "model_zoo/ops/attention.h"

namespace ablate {

/// One group of queries at a time.
at::Tensor plain_attention(const at::Tensor& queries, const at::Tensor& keys,
                           const at::Tensor& values,
                           const AttentionMask& attention_mask,
                           const AttentionOptions& options);

/// All groups at once, padded to the longest, which saves a GPU's launches.
at::Tensor padded_attention(const at::Tensor& queries, const at::Tensor& keys,
                            const at::Tensor& values,
                            const AttentionMask& attention_mask,
                            const AttentionOptions& options);

}  // namespace ablate

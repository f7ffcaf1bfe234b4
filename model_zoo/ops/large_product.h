#pragma once

// Products of large matrices on a CPU. They go through oneDNN, because MKL,
// which libtorch would call, leaves AVX-512 unused on AMD's processors.

#include <ATen/core/Tensor.h>

namespace ablate {

bool cpu_has_bf16_products();

/// Whether large_product() widens a 16-bit `right` for an fp32 `left` as it
/// reads it, and so makes no copy.
bool widens_in_product(const at::Tensor& left, const at::Tensor& right);

/// result = left·right, or result += left·right, unseen by autograd. `result`
/// is fp32, and the others are of one type that the CPU multiplies in, or as
/// above.
void large_product(const at::Tensor& result, const at::Tensor& left,
                   const at::Tensor& right, bool add = false);

}  // namespace ablate

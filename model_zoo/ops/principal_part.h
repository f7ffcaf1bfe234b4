#pragma once

#include <ATen/core/Tensor.h>

namespace ablate {

struct Factors {
  at::Tensor left;   // [rows, rank]
  at::Tensor right;  // [rank, columns]
};

/// U·√S and √S·Vᵀ on the CPU, for the `rank` largest singular values of an fp32
/// `matrix` on any device. It draws nothing from the caller's generators.
Factors principal_part(const at::Tensor& matrix, std::int64_t rank);

}  // namespace ablate

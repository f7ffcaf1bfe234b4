#pragma once

// Launches the kernels of model_zoo/kernels/gpu.h, through the operator
// ablate::kernel, which CUDA and the tests' stand-in device each implement.

#include <ATen/core/Tensor.h>

#include <array>
#include <string_view>

#include "model_zoo/kernels/gpu.h"

namespace ablate {

/// A kernel's N where every size and address allows it. Otherwise N is 1.
constexpr std::int64_t kWidestPacket = 8;

struct KernelLaunch {
  std::string_view name;
  at::ScalarType type = at::kFloat;  // The kernel's T.
  gpu::Grid grid;
  /// A thread's columns must lie within one stretch of this many. Zero stands
  /// for all of the grid's.
  std::int64_t stretch = 0;
};

/// Each tensor is a vector, or has dense rows, or is undefined.
void launch_kernel(const KernelLaunch& launch, at::TensorList inputs,
                   at::TensorList outputs);

/// x, or a copy of it if there are gaps within its rows.
at::Tensor with_dense_rows(const at::Tensor& x);

/// How many rows of partial sums a kernel that sums over `rows` rows writes.
std::int64_t partial_sums_of(std::int64_t rows);

/// The operator's arguments as a kernel takes them.
struct KernelArguments {
  KernelArguments(at::TensorList inputs, at::TensorList outputs,
                  at::IntArrayRef sizes, double number);

  std::int64_t threads() const { return grid.rows * grid.columns / width; }

  std::array<gpu::Array<char, 1>, 10> arrays{};  // The kernel's members.
  gpu::Grid grid;
  std::int64_t width;  // The kernel's N.
};

}  // namespace ablate

#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

namespace ablate {

/// The CUDA form of x.index_select(0, rows), for rows that repeat. libtorch's
/// backward pass adds atomically in 16 bits, which is slow, and rounds each
/// time in no fixed order. This one adds in fp32, in a fixed order.
class RowGather {
 public:
  /// `height` is that of each x.
  RowGather(const std::vector<std::int64_t>& rows, std::int64_t height,
            at::Device device, bool trained);

  at::Tensor operator()(const at::Tensor& x) const;

 private:
  at::Tensor rows_;
  // The places of row r's copies are those from starts_[r] on in places_.
  at::Tensor starts_;
  at::Tensor places_;
};

}  // namespace ablate

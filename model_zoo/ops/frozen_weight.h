#pragma once

#include <memory>

#include "model_zoo/ops/nf4.h"

namespace ablate {

/// A projection's weight [out, in], dense or quantised. It is cheap to copy. A
/// backward pass holds this, and never what dense() gave.
class FrozenWeight {
 public:
  FrozenWeight() = default;
  FrozenWeight(at::Tensor dense) : dense_(std::move(dense)) {}
  explicit FrozenWeight(Nf4Matrix quantized)
      : quantized_(std::make_shared<Nf4Matrix>(std::move(quantized))) {}

  /// Null if it is dense.
  const Nf4Matrix* quantized() const { return quantized_.get(); }

  std::int64_t size(int dimension) const {
    if (!quantized_) return dense_.size(dimension);
    return dimension == 0 ? quantized_->rows : quantized_->columns;
  }

  at::Device device() const {
    return quantized_ ? quantized_->codes.device() : dense_.device();
  }

  /// The tensor itself, or a new one in the type of activations.
  at::Tensor dense() const {
    return quantized_ ? dequantize(*quantized_, 0, quantized_->rows) : dense_;
  }

 private:
  at::Tensor dense_;
  std::shared_ptr<const Nf4Matrix> quantized_;
};

}  // namespace ablate

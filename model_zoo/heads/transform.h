#pragma once

#include "model_zoo/blocks/encoder.h"

namespace ablate {

/// What a head does to an encoder's states before its last projection.
class HeadTransform {
 public:
  /// One that the checkpoint has is frozen under an adapter, like the encoder,
  /// unless it is `always_trained`. Any other is new, and so is trained.
  HeadTransform(Model& model, const TransformDesign& design,
                bool always_trained = false);

  at::Tensor operator()(const at::Tensor& x) const {
    return normed(norm_, nonlinear(activation_, (*dense_)(x)));
  }

 private:
  std::optional<Linear> dense_;
  Nonlinearity activation_;
  Norm norm_;
};

}  // namespace ablate

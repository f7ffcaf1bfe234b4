#pragma once

#include "model_zoo/blocks/module_path.h"

namespace ablate {

/// What lies around a block of a layer:
///   x → sum_norm(x + dropout(output_norm(block(input_norm(x)))))
struct Residual {
  Norm input_norm;
  Norm output_norm;
  Norm sum_norm;
  bool dropout = false;

  at::Tensor sum(const Model& model, const at::Tensor& x,
                 const at::Tensor& output) const {
    const auto change = normed(output_norm, output);
    return normed(sum_norm, x.add(dropout ? model.dropped(change) : change));
  }

  /// Whether sum() is x + output at present.
  bool only_adds(const Model& model) const {
    return !output_norm && !sum_norm && (!dropout || model.dropout() == 0);
  }
};

}  // namespace ablate

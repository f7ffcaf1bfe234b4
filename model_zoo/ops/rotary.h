#pragma once

#include <ATen/core/Tensor.h>

#include <vector>

#include "model_zoo/hub/config_file.h"

namespace ablate {

/// The angle per position of each pair of a head's dimensions, from either
/// dialect of config.json. Refuses a kind of scaling that it does not know.
std::vector<float> rotary_frequencies(const ConfigFile& config,
                                      std::int64_t head_size);

/// Rotary position embedding for a batch's rows, shared by all layers.
class Rotation {
 public:
  Rotation(const at::Tensor& frequencies, const at::Tensor& positions,
           at::ScalarType type);

  /// Turns x [rows, heads, head size], pairing dimension i with i + half.
  at::Tensor operator()(const at::Tensor& x) const;

 private:
  at::Tensor cosine_;  // [rows, 1, half a head]
  at::Tensor sine_;
};

}  // namespace ablate

#pragma once

// QLoRA's 4-bit NormalFloat with double quantisation, laid out as bitsandbytes
// lays it out. It takes 4.13 bits a weight.

#include <ATen/core/Tensor.h>

namespace ablate {

/// This many consecutive weights share a scale: their largest magnitude.
constexpr std::int64_t kNf4Block = 64;
/// The scales are quantised in turn, to a byte each, in groups of this many.
constexpr std::int64_t kNf4Group = 256;

constexpr double kNf4BytesOfWeight =
    0.5 + ((1 + (4.0 / kNf4Group)) / kNf4Block);

/// Weight i, counted row by row, is `levels[its code]` times the scale of block
/// b = i / kNf4Block, rounded to `type`. That scale is
/// `scale_levels[scale_codes[b]] * group_scales[b / kNf4Group] + scale_offset`.
struct Nf4Matrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  at::ScalarType type = at::kFloat;
  /// uint8, padded to whole blocks. Of the two codes in a byte, the first is in
  /// the high half.
  at::Tensor codes;
  at::Tensor scale_codes;   // uint8, padded to whole groups.
  at::Tensor group_scales;  // fp32
  float scale_offset = 0;
  at::Tensor level_pairs;   // fp32 [256, 2]: the two levels of each byte.
  at::Tensor scale_levels;  // fp32 [256]
};

/// It is computed on the CPU, from a `matrix` of any real type, so that every
/// device and precision gets the same codes.
Nf4Matrix quantize_nf4(const at::Tensor& matrix, at::ScalarType type,
                       at::Device device);

/// The rows from `first`, a multiple of kNf4Block, to before `end`.
at::Tensor dequantize(const Nf4Matrix& matrix, std::int64_t first,
                      std::int64_t end);

}  // namespace ablate

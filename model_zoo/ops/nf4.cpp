#include "model_zoo/ops/nf4.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/bucketize.h>
#include <ATen/ops/cartesian_prod.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/mul.h>
#include <ATen/ops/tensor.h>

#include <cmath>

#include "model_zoo/ops/gpu_kernel.h"
#include "model_zoo/ops/vectorised.h"

namespace ablate {
namespace {

/// Quantiles of the normal distribution, from appendix E of QLoRA's paper.
constexpr float kNf4Levels[] = {
    -1.0F,        -0.6961928F,  -0.52507305F,  -0.39491749F,
    -0.28444138F, -0.18477343F, -0.091050036F, 0.0F,
    0.0795803F,   0.1609302F,   0.2461123F,    0.33791524F,
    0.44070983F,  0.562617F,    0.72295684F,   1.0F};

static_assert(kNf4Block == kernels::kCodedBlock);

/// Keeps a block of zeros from giving 0 / 0.
constexpr float kLeastScale = 1e-38F;

at::Tensor nf4_levels() { return at::tensor(at::ArrayRef(kNf4Levels)); }

at::Tensor midpoints(const at::Tensor& sorted) {
  return sorted.slice(0, 0, -1).add(sorted.slice(0, 1)).div(2);
}

/// As linspace gives them with fused multiplication. Its own last bits depend
/// on the processor.
at::Tensor tenth_to_one(int steps) {
  const float step = (1 - 0.1F) / static_cast<float>(steps);
  std::vector<float> points(steps + 1);
  for (int i = 0; i <= steps; ++i) {
    points[i] = 2 * i < steps
                    ? std::fma(step, static_cast<float>(i), 0.1F)
                    : std::fma(step, static_cast<float>(i - steps), 1.0F);
  }
  return at::tensor(points);
}

/// The 8-bit dynamic type of Dettmers (2016): 0, 1, and on each side of zero
/// seven decades, each with twice the levels of the one below.
const at::Tensor& dynamic_levels() {
  static const auto levels = [] {
    std::vector parts{at::tensor({0.0F, 1.0F})};
    for (int decade = 0; decade < 7; ++decade) {
      parts.push_back(
          midpoints(tenth_to_one(1 << decade)).mul(std::pow(10, decade - 6)));
      parts.push_back(parts.back().neg());
    }
    return at::cat(parts).msort();
  }();
  return levels;
}

/// As [any, width], with zeros after the last number.
at::Tensor in_rows_of(const at::Tensor& numbers, std::int64_t width) {
  const auto flat = numbers.reshape({-1});
  const auto missing = (width - (flat.numel() % width)) % width;
  return (missing == 0 ? flat : at::constant_pad_nd(flat, {0, missing}))
      .view({-1, width});
}

struct ScaledCodes {
  at::Tensor codes;
  at::Tensor scales;
};

/// The nearest level to each number, once its row is scaled to reach 1 or -1.
ScaledCodes nearest_levels(const at::Tensor& rows, const at::Tensor& levels) {
  const auto wide = rows.to(at::kFloat);
  const auto scales = wide.abs().amax(1, /*keepdim=*/true);
  const auto scaled = wide.mul(scales.clamp_min(kLeastScale).reciprocal());
  return {at::bucketize(scaled, midpoints(levels), /*out_int32=*/true)
              .to(at::kByte)
              .view({-1}),
          scales.view({-1})};
}

ScaledCodes packed_nf4_codes(const at::Tensor& blocks) {
  if (!is_vectorised(blocks)) {
    const auto [codes, scales] = nearest_levels(blocks, nf4_levels());
    const auto pairs = codes.view({-1, 2}).unbind(1);
    return {pairs[0].mul(16).add(pairs[1]), scales};
  }
  const auto codes = at::empty({blocks.size(0), kNf4Block / 2}, at::kByte);
  const auto scales = at::empty({blocks.size(0)});
  const auto bounds = midpoints(nf4_levels());
  over_rows(
      [&](auto loops, kernels::Block block, std::int64_t first,
          const void* numbers) {
        loops.encode_4_bits(
            block, bounds.const_data_ptr<float>(), kLeastScale, numbers,
            scales.data_ptr<float>() + first,
            codes.data_ptr<std::uint8_t>() + (first * kNf4Block / 2));
      },
      blocks);
  return {codes.view({-1}), scales};
}

/// Writes the blocks from `first` on into the rows of `blocks`.
void decode_on_cpu(const Nf4Matrix& matrix, std::int64_t first,
                   const at::Tensor& blocks) {
  const auto* scale_codes = matrix.scale_codes.const_data_ptr<std::uint8_t>();
  const auto* scale_levels = matrix.scale_levels.const_data_ptr<float>();
  const auto* group_scales = matrix.group_scales.const_data_ptr<float>();
  const auto* codes = matrix.codes.const_data_ptr<std::uint8_t>();
  over_rows(
      [&](auto loops, kernels::Block block, std::int64_t row, void* numbers) {
        // Not in the kernel, where the compiler would fuse the two roundings.
        std::vector<float> scales(block.rows);
        const auto start = first + row;
        for (auto b = start; b < start + block.rows; ++b) {
          scales[b - start] =
              (scale_levels[scale_codes[b]] * group_scales[b / kNf4Group]) +
              matrix.scale_offset;
        }
        loops.decode_4_bits(block, kNf4Levels, scales.data(),
                            codes + (start * kNf4Block / 2), numbers);
      },
      blocks);
}

void decode_on_gpu(const Nf4Matrix& matrix, std::int64_t first,
                   const at::Tensor& blocks) {
  launch_kernel(
      {"Dequantize",
       matrix.type,
       {blocks.size(0), kNf4Block, first, kNf4Group, matrix.scale_offset}},
      {matrix.codes.view({-1, kNf4Block / 2}), matrix.scale_codes,
       matrix.scale_levels, matrix.group_scales, matrix.level_pairs.view({-1})},
      {blocks});
}

void decode_anywhere(const Nf4Matrix& matrix, std::int64_t first,
                     at::Tensor blocks) {
  const auto count = blocks.size(0);
  const auto scales =
      matrix.scale_levels.index_select(0, matrix.scale_codes.to(at::kInt))
          .view({-1, kNf4Group})
          .mul_(matrix.group_scales.unsqueeze(1))
          .add_(matrix.scale_offset)
          .view({-1, 1});
  const auto codes =
      matrix.codes.narrow(0, first * kNf4Block / 2, count * kNf4Block / 2);
  const auto levels = matrix.level_pairs.index_select(0, codes.to(at::kInt));
  at::mul_out(blocks, levels.view(blocks.sizes()),
              scales.narrow(0, first, count));
}

}  // namespace

Nf4Matrix quantize_nf4(const at::Tensor& matrix, at::ScalarType type,
                       at::Device device) {
  const at::NoGradGuard unseen;
  const auto stored = matrix.scalar_type();
  // Early checkpoints did not align their tensors.
  const auto numbers = matrix.cpu();
  const auto address =
      reinterpret_cast<std::uintptr_t>(numbers.const_data_ptr());
  const auto [codes, scales] = packed_nf4_codes(in_rows_of(
      numbers.to(
          stored == at::kBFloat16 || stored == at::kHalf ? stored : at::kFloat,
          /*non_blocking=*/false,
          /*copy=*/address % numbers.element_size() != 0),
      kNf4Block));
  // In fp32, the mean would depend on the number of threads.
  const auto offset = scales.mean(at::kDouble).item<float>();
  const auto [scale_codes, group_scales] = nearest_levels(
      in_rows_of(scales.sub(offset), kNf4Group), dynamic_levels());
  return {.rows = matrix.size(0),
          .columns = matrix.size(1),
          .type = type,
          .codes = codes.to(device),
          .scale_codes = scale_codes.to(device),
          .group_scales = group_scales.to(device),
          .scale_offset = offset,
          .level_pairs =
              at::cartesian_prod({nf4_levels(), nf4_levels()}).to(device),
          .scale_levels = dynamic_levels().to(device)};
}

at::Tensor dequantize(const Nf4Matrix& matrix, std::int64_t first,
                      std::int64_t end) {
  const auto count = (end - first) * matrix.columns;
  const auto first_block = first * matrix.columns / kNf4Block;
  const auto blocks = matrix.codes.new_empty(
      {(count + kNf4Block - 1) / kNf4Block, kNf4Block}, matrix.type);
  if (is_vectorised(blocks)) {
    decode_on_cpu(matrix, first_block, blocks);
  } else if (takes_cuda_forms(blocks.device())) {
    decode_on_gpu(matrix, first_block, blocks);
  } else {
    decode_anywhere(matrix, first_block, blocks);
  }
  return blocks.view({-1}).narrow(0, 0, count).view({-1, matrix.columns});
}

}  // namespace ablate

#include "model_zoo/ops/rotary.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty_like.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "model_zoo/ops/gpu_kernel.h"
#include "model_zoo/ops/gradient.h"
#include "model_zoo/ops/vectorised.h"

namespace ablate {
namespace {

/// Llama 3.1 slows the low frequencies, and blends into the high ones.
double llama3_frequency(double frequency, const ConfigFile& scaling) {
  const double low = scaling.number("low_freq_factor", 1);
  const double high = scaling.number("high_freq_factor", 4);
  const double turns =
      scaling.number("original_max_position_embeddings", 8192) * frequency /
      (2 * std::numbers::pi);
  const double kept = std::clamp((turns - low) / (high - low), 0.0, 1.0);
  return frequency * (kept + ((1 - kept) / scaling.number("factor", 8)));
}

at::Tensor cuda_turned(const at::Tensor& x, const at::Tensor& cosine,
                       const at::Tensor& sine, float direction) {
  const auto half = cosine.size(-1);
  auto y = x.new_empty(x.sizes());
  launch_kernel({"Rotate",
                 x.scalar_type(),
                 {.rows = x.size(0),
                  .columns = x.size(1) * half,
                  .count = half,
                  .number = direction},
                 /*stretch=*/half},
                {with_dense_rows(x), cosine, sine}, {y});
  return y;
}

at::Tensor turned(const at::Tensor& x, const at::Tensor& cosine,
                  const at::Tensor& sine) {
  const auto half = cosine.size(-1);
  auto y = at::empty_like(x);
  over_rows(
      [&](auto loops, kernels::Block block, std::int64_t first,
          auto... arrays) {
        loops.rotate(block, half,
                     cosine.const_data_ptr<float>() + (first * half),
                     sine.const_data_ptr<float>() + (first * half), arrays...);
      },
      x, y);
  return y;
}

}  // namespace

std::vector<float> rotary_frequencies(const ConfigFile& config,
                                      std::int64_t head_size) {
  const auto scaling = config.section(config.value("rope_parameters").is_null()
                                          ? "rope_scaling"
                                          : "rope_parameters");
  const auto base = static_cast<float>(
      scaling.number("rope_theta", config.number("rope_theta", 1e4)));
  const auto kind = scaling.text("rope_type", scaling.text("type", "default"));
  if (kind != "default" && kind != "linear" && kind != "llama3") {
    config.refuse("rotary scaling of type '" + kind +
                  "' is not supported, only linear and llama3");
  }
  std::vector<float> frequencies;
  for (std::int64_t i = 0; i < head_size; i += 2) {
    // In single precision, to get the very angles that transformers does.
    double frequency = 1 / std::pow(base, static_cast<float>(i) /
                                              static_cast<float>(head_size));
    if (kind == "linear") frequency /= scaling.number("factor", 1);
    if (kind == "llama3") frequency = llama3_frequency(frequency, scaling);
    frequencies.push_back(static_cast<float>(frequency));
  }
  return frequencies;
}

Rotation::Rotation(const at::Tensor& frequencies, const at::Tensor& positions,
                   at::ScalarType type) {
  const auto angles = positions.to(at::kFloat).outer(frequencies).unsqueeze(1);
  cosine_ = angles.cos();
  sine_ = angles.sin();
  // The kernel computes in fp32, so rounding these would only add an error.
  if (takes_cuda_forms(angles.device())) return;
  const auto held = is_vectorised(angles) ? at::kFloat : type;
  cosine_ = cosine_.to(type).to(held);
  sine_ = sine_.to(type).to(held);
}

at::Tensor Rotation::operator()(const at::Tensor& x) const {
  if (takes_cuda_forms(x.device())) {
    return with_gradient(
        cuda_turned(x, cosine_, sine_, 1), {x},
        [*this](const at::Tensor& grad_output) {
          return std::vector{cuda_turned(grad_output, cosine_, sine_, -1)};
        });
  }
  if (!is_vectorised(x)) {
    const auto halves = x.chunk(2, -1);
    return at::cat({halves[0].mul(cosine_).sub(halves[1].mul(sine_)),
                    halves[1].mul(cosine_).add(halves[0].mul(sine_))},
                   -1);
  }
  return with_gradient(
      turned(x.contiguous(), cosine_, sine_), {x},
      [*this](const at::Tensor& grad_output) {
        return std::vector{turned(grad_output, cosine_, sine_.neg())};
      });
}

}  // namespace ablate

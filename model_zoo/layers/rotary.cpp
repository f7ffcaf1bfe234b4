#include "model_zoo/layers/rotary.h"

#include <ATen/ops/cat.h>

#include <algorithm>
#include <cmath>
#include <numbers>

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
  const auto cosine = angles.cos();
  const auto sine = angles.sin();
  cosine_ = at::cat({cosine, cosine}, -1).to(type);
  signed_sine_ = at::cat({sine.neg(), sine}, -1).to(type);
}

at::Tensor Rotation::operator()(const at::Tensor& x) const {
  return x.mul(cosine_).add_(x.roll(x.size(-1) / 2, -1).mul(signed_sine_));
}

}  // namespace ablate

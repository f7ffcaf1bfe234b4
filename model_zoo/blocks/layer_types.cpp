#include "model_zoo/blocks/layer_types.h"

#include <fmt/format.h>

#include <algorithm>

#include "model_zoo/ops/rotary.h"

namespace ablate {
namespace {

constexpr auto kSlidingLayer = "sliding_attention";
constexpr auto kFullLayer = "full_attention";

}  // namespace

std::vector<bool> sliding_layers(
    const ConfigFile& config, std::int64_t layers,
    const std::function<bool(std::int64_t)>& usual) {
  const auto& kinds = config.value("layer_types");
  const auto is_known = [](const Json& kind) {
    return kind == kSlidingLayer || kind == kFullLayer;
  };
  if (!kinds.is_null() && (!kinds.is_array() || std::ssize(kinds) != layers ||
                           !std::ranges::all_of(kinds, is_known))) {
    config.refuse(
        fmt::format("layer_types must give {} or {} for each of the {} layers",
                    kFullLayer, kSlidingLayer, layers));
  }
  std::vector<bool> slides(layers);
  for (std::int64_t i = 0; i < layers; ++i) {
    slides[i] = kinds.is_null() ? usual(i) : kinds[i] == kSlidingLayer;
  }
  return slides;
}

std::vector<float> frequencies_by_layer_type(const ConfigFile& config,
                                             bool sliding,
                                             const std::string& theta_key,
                                             double usual_theta,
                                             std::int64_t head_size) {
  auto own = config.section("rope_parameters")
                 .section(sliding ? kSlidingLayer : kFullLayer)
                 .json();
  own.update(config.section("rope_scaling").json());
  own.emplace("rope_theta", config.number(theta_key, usual_theta));
  return rotary_frequencies(config.with({{"rope_parameters", own}}), head_size);
}

}  // namespace ablate

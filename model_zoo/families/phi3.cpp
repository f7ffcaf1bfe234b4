#include <algorithm>
#include <cmath>

#include "model_zoo/blocks/rotary_decoder.h"
#include "model_zoo/families/families.h"

namespace ablate {
namespace {

/// LongRoPE changes its frequencies once a text outgrows the length that the
/// model was first trained on, so that a token's state would depend on how many
/// follow it. The model is therefore kept within that length. Returns the gain
/// of the dimensions that turn.
double read_long_rope(const ConfigFile& config, const ConfigFile& rope,
                      RotaryDecoder& decoder) {
  const auto& factors = rope.value("short_factor");
  const auto is_positive = [](const Json& one) {
    return one.is_number() && one > 0;
  };
  if (!factors.is_array() || factors.size() != decoder.frequencies.size() ||
      !std::ranges::all_of(factors, is_positive)) {
    config.refuse(
        "short_factor must give a positive number for each frequency");
  }
  for (size_t i = 0; i < factors.size(); ++i) {
    decoder.frequencies[i] /= factors[i].get<float>();
  }
  const std::string key = "original_max_position_embeddings";
  const auto original = config.size(key, rope.size(key, 4096));
  auto& positions = decoder.shape.positions;
  const double stretch = rope.number(
      "factor", static_cast<double>(positions) / static_cast<double>(original));
  positions = std::min(positions, original);
  return rope.number(
      "attention_factor",
      std::sqrt(1 + (std::log(std::max(stretch, 1.0)) / std::log(original))));
}

void fuse_projections(Architecture& shape) {
  const auto hidden = shape.hidden;
  const auto inner = shape.modules.back().in;
  const auto fused = (shape.heads + (2 * shape.key_heads)) * shape.head_size;
  shape.modules = {
      {"self_attn.qkv_proj", fused, hidden, {"q", "k", "v"}},
      {"self_attn.o_proj", hidden, shape.heads * shape.head_size, {"o"}},
      {"mlp.gate_up_proj", 2 * inner, hidden, {"gate", "up"}},
      {"mlp.down_proj", hidden, inner, {"down"}}};
}

}  // namespace

ModelDesign design_phi3(const ConfigFile& config) {
  const auto rope =
      config.section(config.value("rope_scaling").is_null() ? "rope_parameters"
                                                            : "rope_scaling");
  const auto kind = rope.text("rope_type", rope.text("type", "default"));
  // The first checkpoints gave LongRoPE these other names.
  const bool long_rope = kind == "longrope" || kind == "su" || kind == "yarn";
  const auto unscaled = config.with(
      {{"rope_parameters",
        rope.with({{"rope_type", long_rope ? "default" : kind}}).json()}});
  RotaryDecoder decoder(unscaled, {.hidden = 3072,
                                   .inner = 8192,
                                   .vocabulary = 32064,
                                   .positions = 4096,
                                   .norm_epsilon = 1e-5});
  fuse_projections(decoder.shape);
  decoder.read_windows(config, kNoWindow, [](std::int64_t) { return true; });

  const auto head_size = static_cast<double>(decoder.shape.head_size);
  const double turned = std::floor(
      head_size * rope.number("partial_rotary_factor",
                              config.number("partial_rotary_factor", 1)));
  if (turned < 2 || turned > head_size || std::fmod(turned, 2) != 0) {
    config.refuse("partial_rotary_factor must leave an even part of a head");
  }
  decoder.frequencies = rotary_frequencies(unscaled, std::lround(turned));
  const double gain = long_rope ? read_long_rope(config, rope, decoder) : 1;
  decoder.adjust = [gain](std::int64_t, SelfAttention& attention) {
    attention.rotary_gain = gain;
  };
  return decoder.design("Phi3");
}

}  // namespace ablate

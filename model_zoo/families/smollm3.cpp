#include <algorithm>

#include "model_zoo/blocks/rotary_decoder.h"
#include "model_zoo/families/families.h"

namespace ablate {
namespace {

/// Despite its name, no_rope_layers has a 1 for each layer that does turn.
std::vector<bool> turning_layers(const ConfigFile& config,
                                 std::int64_t layers) {
  const auto& listed = config.value("no_rope_layers");
  const auto is_bit = [](const Json& one) { return one == 0 || one == 1; };
  if (!listed.is_null() && (!listed.is_array() || std::ssize(listed) < layers ||
                            !std::ranges::all_of(listed, is_bit))) {
    config.refuse("no_rope_layers must give 0 or 1 for each layer");
  }
  const auto interval = config.size("no_rope_layer_interval", 4);
  std::vector<bool> turns(layers);
  for (std::int64_t i = 0; i < layers; ++i) {
    turns[i] = listed.is_null() ? (i + 1) % interval != 0 : listed[i] == 1;
  }
  return turns;
}

}  // namespace

ModelDesign design_smollm3(const ConfigFile& config) {
  RotaryDecoder decoder(config, {.layers = 36,
                                 .hidden = 2048,
                                 .inner = 11008,
                                 .heads = 16,
                                 .key_heads = 4,
                                 .vocabulary = 128256,
                                 .positions = 32768,
                                 .tied_head = true,
                                 .rope_theta = 2e6});
  decoder.read_biases(config);
  const auto turns = turning_layers(config, decoder.shape.layers);
  if (config.flag("use_sliding_window", false)) {
    decoder.read_windows(config, kNoWindow,
                         [&](std::int64_t layer) { return !turns[layer]; });
  }
  decoder.adjust = [turns](std::int64_t layer, SelfAttention& attention) {
    if (!turns[layer]) attention.frequencies.clear();
  };
  return decoder.design("SmolLM3");
}

}  // namespace ablate

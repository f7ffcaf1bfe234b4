#include "model_zoo/blocks/rotary_decoder.h"
#include "model_zoo/families/families.h"

namespace ablate {
namespace {

RotaryDecoder qwen_decoder(const ConfigFile& config, std::int64_t head_size) {
  RotaryDecoder decoder(config, {.inner = 22016,
                                 .key_heads = 32,
                                 .head_size = head_size,
                                 .vocabulary = 151936,
                                 .positions = 32768});
  if (config.flag("use_sliding_window", false)) {
    const double first = config.number("max_window_layers", 28);
    decoder.read_windows(config, 4096, [&](std::int64_t layer) {
      return static_cast<double>(layer) >= first;
    });
  }
  return decoder;
}

}  // namespace

ModelDesign design_qwen2(const ConfigFile& config) {
  auto decoder = qwen_decoder(config, 0);
  decoder.biased = {"q", "k", "v"};
  return decoder.design("Qwen2");
}

ModelDesign design_qwen3(const ConfigFile& config) {
  auto decoder = qwen_decoder(config, 128);
  decoder.read_biases(config);
  decoder.head_norms = true;
  return decoder.design("Qwen3");
}

}  // namespace ablate

#include "model_zoo/families/families.h"

namespace ablate {

RotaryDesign design_qwen2(const ConfigFile& config) {
  RotaryDesign design(config, {.inner = 22016,
                               .key_heads = 32,
                               .vocabulary = 151936,
                               .positions = 32768});
  design.biased = {"q", "k", "v"};
  if (!config.flag("use_sliding_window", false)) return design;

  // Newer configs list each layer's kind, and older ones the first that slides.
  const auto window = config.json().contains("sliding_window")
                          ? config.size("sliding_window", kNoWindow)
                          : 4096;
  const auto& kinds = config.value("layer_types");
  const auto first = config.number("max_window_layers", 28);
  for (size_t i = 0; i < design.windows.size(); ++i) {
    const bool slides = kinds.is_array() && i < kinds.size()
                            ? kinds[i] == "sliding_attention"
                            : static_cast<double>(i) >= first;
    if (slides) design.windows[i] = window;
  }
  return design;
}

}  // namespace ablate

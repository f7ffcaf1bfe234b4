#include "model_zoo/families/families.h"

namespace ablate {

RotaryDesign design_mistral(const ConfigFile& config) {
  RotaryDesign design(config,
                      {.inner = 14336, .key_heads = 8, .positions = 131072});
  // Null means no window, but saying nothing means the first release's.
  const auto window = config.json().contains("sliding_window")
                          ? config.size("sliding_window", kNoWindow)
                          : 4096;
  std::ranges::fill(design.windows, window);
  return design;
}

}  // namespace ablate

#include "model_zoo/families/families.h"

namespace ablate {

RotaryDesign design_llama(const ConfigFile& config) {
  RotaryDesign design(config, {.inner = 11008, .positions = 2048});
  if (config.flag("attention_bias", false)) {
    design.biased.insert({"q", "k", "v", "o"});
  }
  if (config.flag("mlp_bias", false)) {
    design.biased.insert({"gate", "up", "down"});
  }
  return design;
}

}  // namespace ablate

#include <cmath>

#include "model_zoo/families/families.h"

namespace ablate {

RotaryDesign design_gemma(const ConfigFile& config) {
  RotaryDesign design(config, {.layers = 28,
                               .hidden = 3072,
                               .inner = 24576,
                               .heads = 16,
                               .key_heads = 16,
                               .head_size = 256,
                               .vocabulary = 256000,
                               .positions = 8192,
                               .tied_head = true,
                               .activation = Activation::kTanhGelu});
  if (config.flag("use_bidirectional_attention", false)) {
    config.refuse("use_bidirectional_attention is not supported");
  }
  if (config.flag("attention_bias", false)) {
    design.biased = {"q", "k", "v", "o"};
  }
  design.offset_norms = true;
  design.embedding_scale = std::sqrt(design.shape.hidden);
  return design;
}

}  // namespace ablate

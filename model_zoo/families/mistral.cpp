#include "model_zoo/blocks/rotary_decoder.h"
#include "model_zoo/families/families.h"

namespace ablate {

ModelDesign design_mistral(const ConfigFile& config) {
  RotaryDecoder decoder(config,
                        {.inner = 14336, .key_heads = 8, .positions = 131072});
  decoder.read_windows(config, 4096, [](std::int64_t) { return true; });
  return decoder.design("Mistral");
}

}  // namespace ablate

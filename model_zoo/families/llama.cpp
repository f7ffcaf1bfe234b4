#include "model_zoo/blocks/rotary_decoder.h"
#include "model_zoo/families/families.h"

namespace ablate {

ModelDesign design_llama(const ConfigFile& config) {
  RotaryDecoder decoder(config, {.inner = 11008, .positions = 2048});
  decoder.read_biases(config);
  return decoder.design("Llama");
}

}  // namespace ablate

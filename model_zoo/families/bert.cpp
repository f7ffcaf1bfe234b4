#include "model_zoo/blocks/post_norm.h"
#include "model_zoo/families/families.h"

namespace ablate {

ModelDesign design_bert(const ConfigFile& config) {
  auto encoder = bert_stack(config).encoder_at("bert.");
  encoder.heads.pooler = {"bert.pooler.dense", Nonlinearity::kTanh};
  return encoder_alone("Bert", std::move(encoder));
}

}  // namespace ablate

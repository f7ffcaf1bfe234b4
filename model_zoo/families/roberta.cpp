#include "model_zoo/blocks/post_norm.h"
#include "model_zoo/families/families.h"

namespace ablate {

ModelDesign design_roberta(const ConfigFile& config) {
  auto stack = bert_stack(config);
  auto& shape = stack.shape;
  shape.vocabulary = config.size("vocab_size", 50265);
  // Positions are counted on from the pad token's id.
  const double pad = config.number("pad_token_id", 1);
  if (pad < 0 || pad + 1 >= static_cast<double>(shape.positions)) {
    config.refuse("pad_token_id leaves none of the max_position_embeddings");
  }
  stack.first_position = static_cast<std::int64_t>(pad) + 1;
  shape.positions -= stack.first_position;

  auto encoder = stack.encoder_at("roberta.");
  auto& heads = encoder.heads;
  heads.masked = {"lm_head.dense", Nonlinearity::kGelu, "lm_head.layer_norm"};
  heads.masked_bias = "lm_head.bias";
  heads.dropout_before_pooler = true;
  heads.pooler = {"classifier.dense", Nonlinearity::kTanh};
  heads.classifier = "classifier.out_proj";
  return encoder_alone("Roberta", std::move(encoder));
}

ModelDesign design_xlm_roberta(const ConfigFile& config) {
  auto design = design_roberta(
      config.with({{"vocab_size", config.size("vocab_size", 30522)}}));
  design.class_name = "XLMRoberta";
  return design;
}

}  // namespace ablate

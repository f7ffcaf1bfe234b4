#include "model_zoo/blocks/post_norm.h"
#include "model_zoo/families/families.h"

namespace ablate {

ModelDesign design_distilbert(const ConfigFile& config) {
  if (config.text("activation", "gelu") != "gelu") {
    config.refuse("only the activation 'gelu' is supported");
  }
  const auto hidden = config.size("dim", 768);
  const auto inner = config.size("hidden_dim", 3072);
  PostNormStack stack;
  auto& shape = stack.shape;
  shape = post_norm_shape(config, config.size("n_layers", 6), hidden,
                          config.size("n_heads", 12));
  shape.vocabulary = config.size("vocab_size", 30522);
  shape.positions = config.size("max_position_embeddings", 512);
  shape.modules = {{"attention.q_lin", hidden, hidden, {"q"}},
                   {"attention.k_lin", hidden, hidden, {"k"}},
                   {"attention.v_lin", hidden, hidden, {"v"}},
                   {"attention.out_lin", hidden, hidden, {"o"}},
                   {"ffn.lin1", inner, hidden, {"gate", "up"}},
                   {"ffn.lin2", hidden, inner, {"down"}}};
  shape.drops_attention = true;
  stack.norm_epsilon = 1e-12;
  stack.drops_attention_output = false;
  stack.layers = "transformer.layer";
  stack.attention_norm = "sa_layer_norm";
  stack.mlp_norm = "output_layer_norm";

  auto encoder = stack.encoder_at("distilbert.");
  auto& heads = encoder.heads;
  heads.masked = {"vocab_transform", Nonlinearity::kGelu, "vocab_layer_norm"};
  heads.masked_bias = "vocab_projector.bias";
  heads.pooler = {"pre_classifier", Nonlinearity::kRelu};
  return encoder_alone("DistilBert", std::move(encoder));
}

}  // namespace ablate

#include <cmath>

#include "model_zoo/blocks/post_norm.h"
#include "model_zoo/families/families.h"

namespace ablate {
namespace {

/// `half` is "encoder" or "decoder".
PostNormStack bart_half(const ConfigFile& config, const std::string& half) {
  const auto hidden = config.size("d_model", 1024);
  const auto inner = config.size(half + "_ffn_dim", 4096);
  const bool decodes = half == "decoder";
  PostNormStack stack;
  auto& shape = stack.shape;
  shape = post_norm_shape(config, config.size(half + "_layers", 12), hidden,
                          config.size(half + "_attention_heads", 16));
  if (decodes) shape.kind = ModelKind::kEncoderDecoder;
  shape.vocabulary = config.size("vocab_size", 50265);
  shape.positions = config.size("max_position_embeddings", 1024);
  for (const std::string block : {"self_attn.", "encoder_attn."}) {
    for (const std::string name : {"q", "k", "v", "out"}) {
      shape.modules.push_back(
          {block + name + "_proj", hidden, hidden, {name.substr(0, 1)}});
    }
    if (!decodes) break;
  }
  shape.modules.push_back({"fc1", inner, hidden, {"gate", "up"}});
  shape.modules.push_back({"fc2", hidden, inner, {"down"}});
  stack.norm_epsilon = 1e-5;
  if (config.flag("scale_embedding", false)) {
    stack.embedding_scale = std::sqrt(hidden);
  }
  stack.first_position = 2;
  stack.token_table = "shared";
  stack.position_table = half + ".embed_positions";
  stack.embedding_norm = half + ".layernorm_embedding";
  stack.layers = half + ".layers";
  stack.attention_norm = "self_attn_layer_norm";
  if (decodes) stack.cross_norm = "encoder_attn_layer_norm";
  stack.mlp_norm = "final_layer_norm";
  return stack;
}

DecoderParts bart_decoder(const PostNormStack& stack, const ModulePath& path) {
  constexpr auto kBias = "final_logits_bias";
  auto& weights = path.model().weights();
  DecoderParts parts;
  parts.stack = stack(path / "model");
  parts.head.weight = parts.stack.embeddings.tokens;
  if (weights.contains(kBias)) {
    parts.head.bias = weights.constant(kBias, {1, stack.shape.vocabulary});
  }
  return parts;
}

std::string bart_name(std::string stored) {
  // Of tensors that are tied, a file may keep any one.
  if (stored.ends_with("embed_tokens.weight") || stored == "lm_head.weight") {
    return "model.shared.weight";
  }
  const bool whole =
      stored.starts_with("model.") || stored == "final_logits_bias";
  return whole ? stored : "model." + std::move(stored);
}

}  // namespace

ModelDesign design_bart(const ConfigFile& config) {
  if (config.text("activation_function", "gelu") != "gelu" ||
      !config.flag("tie_word_embeddings", true)) {
    config.refuse(
        "only the activation_function 'gelu' and a tied head are supported");
  }
  const auto decoder = bart_half(config, "decoder");
  return {"Bart", bart_half(config, "encoder").encoder_at("model."),
          DecoderDesign{decoder.shape, std::bind_front(bart_decoder, decoder)},
          bart_name};
}

Json bart_sizes(std::int64_t layers, std::int64_t hidden, std::int64_t heads) {
  Json sizes{{"d_model", hidden}, {"num_hidden_layers", layers}};
  for (const std::string half : {"encoder", "decoder"}) {
    sizes[half + "_layers"] = layers;
    sizes[half + "_attention_heads"] = heads;
    sizes[half + "_ffn_dim"] = 4 * hidden;
  }
  return sizes;
}

}  // namespace ablate

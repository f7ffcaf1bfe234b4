#include "model_zoo/blocks/post_norm.h"

namespace ablate {

StackParts PostNormStack::operator()(const ModulePath& path) const {
  const auto norm = [&](const ModulePath& place, const std::string& name) {
    return place.layer_norm(name, shape.hidden, norm_epsilon);
  };
  StackParts parts;
  parts.embeddings = {
      .tokens = path.table(token_table, shape.vocabulary, shape.hidden),
      .scale = embedding_scale,
      .segments = segments > 0
                      ? path.table(segment_table, segments, shape.hidden)
                      : at::Tensor(),
      .positions = path.table(position_table, first_position + shape.positions,
                              shape.hidden),
      .first_position = first_position,
      .norm = norm(path, embedding_norm),
      .dropout = true};
  for (std::int64_t i = 0; i < shape.layers; ++i) {
    const auto place = path / layers / i;
    const auto blocks = place.projections(shape.modules, {.bias = true});
    auto& [attention, cross, feed_forward] = parts.layers.emplace_back();
    attention.projections = blocks.front();
    attention.residual = {.sum_norm = norm(place, attention_norm),
                          .dropout = drops_attention_output};
    attention.heads = shape.heads;
    attention.head_size = shape.head_size;
    if (!cross_norm.empty()) {
      cross.emplace().projections = blocks[1];
      cross->residual = {.sum_norm = norm(place, cross_norm), .dropout = true};
      cross->head_size = shape.head_size;
    }
    feed_forward.projections = blocks.back();
    feed_forward.residual = {.sum_norm = norm(place, mlp_norm),
                             .dropout = true};
  }
  return parts;
}

Architecture post_norm_shape(const ConfigFile& config, std::int64_t layers,
                             std::int64_t hidden, std::int64_t heads) {
  if (hidden % heads != 0) {
    config.refuse("the number of heads does not divide the hidden size");
  }
  return {.kind = ModelKind::kEncoder,
          .layers = layers,
          .hidden = hidden,
          .heads = heads,
          .key_heads = heads,
          .head_size = hidden / heads,
          .tied_head = true,
          .post_norm = true};
}

PostNormStack bert_stack(const ConfigFile& config) {
  if (config.text("hidden_act", "gelu") != "gelu" ||
      config.text("position_embedding_type", "absolute") != "absolute") {
    config.refuse(
        "only the hidden_act 'gelu' and absolute positions are supported");
  }
  const auto hidden = config.size("hidden_size", 768);
  const auto inner = config.size("intermediate_size", 3072);
  PostNormStack stack;
  auto& shape = stack.shape;
  shape = post_norm_shape(config, config.size("num_hidden_layers", 12), hidden,
                          config.size("num_attention_heads", 12));
  shape.vocabulary = config.size("vocab_size", 30522);
  shape.positions = config.size("max_position_embeddings", 512);
  shape.modules = {{"attention.self.query", hidden, hidden, {"q"}},
                   {"attention.self.key", hidden, hidden, {"k"}},
                   {"attention.self.value", hidden, hidden, {"v"}},
                   {"attention.output.dense", hidden, hidden, {"o"}},
                   {"intermediate.dense", inner, hidden, {"gate", "up"}},
                   {"output.dense", hidden, inner, {"down"}}};
  shape.drops_attention = true;
  stack.norm_epsilon = config.number("layer_norm_eps", 1e-12);
  stack.segments = config.size("type_vocab_size", 2);
  return stack;
}

}  // namespace ablate

#include "model_zoo/blocks/layer_types.h"
#include "model_zoo/families/families.h"

namespace ablate {
namespace {

Architecture describe_modernbert(const ConfigFile& config) {
  const auto hidden = config.size("hidden_size", 768);
  const auto inner = config.size("intermediate_size", 1152);
  const auto heads = config.size("num_attention_heads", 12);
  if (hidden % (2 * heads) != 0) {
    config.refuse("hidden_size must make heads of an even size");
  }
  return {.kind = ModelKind::kEncoder,
          .layers = config.size("num_hidden_layers", 22),
          .hidden = hidden,
          .heads = heads,
          .key_heads = heads,
          .head_size = hidden / heads,
          .vocabulary = config.size("vocab_size", 50368),
          .positions = config.size("max_position_embeddings", 8192),
          .tied_head = true,
          .modules = {{"attn.Wqkv", 3 * hidden, hidden, {"q", "k", "v"}},
                      {"attn.Wo", hidden, hidden, {"o"}},
                      {"mlp.Wi", 2 * inner, hidden, {"gate", "up"}},
                      {"mlp.Wo", hidden, inner, {"down"}}}};
}

struct ModernBert {
  explicit ModernBert(const ConfigFile& config)
      : shape(describe_modernbert(config)),
        epsilon(config.number("norm_eps", 1e-5)),
        norm_bias(config.flag("norm_bias", false)),
        attention_bias(config.flag("attention_bias", false)),
        mlp_bias(config.flag("mlp_bias", false)),
        // Half of the span lies to each side of the query's own key.
        window((config.size("local_attention", 128) / 2) + 1),
        slides(sliding_layers(
            config, shape.layers,
            [period = config.size("global_attn_every_n_layers", 3)](
                std::int64_t layer) { return layer % period != 0; })),
        global(frequencies_by_layer_type(config, /*sliding=*/false,
                                         "global_rope_theta", 1.6e5,
                                         shape.head_size)),
        local(frequencies_by_layer_type(config, /*sliding=*/true,
                                        "local_rope_theta", 1e4,
                                        shape.head_size)) {}

  StackParts operator()(const ModulePath& path) const {
    const auto norm = [&](const ModulePath& place, const char* name) {
      return place.layer_norm(name, shape.hidden, epsilon, norm_bias);
    };
    StackParts parts;
    parts.embeddings = {.tokens = path.table("embeddings.tok_embeddings",
                                             shape.vocabulary, shape.hidden),
                        .norm = norm(path, "embeddings.norm")};
    for (std::int64_t i = 0; i < shape.layers; ++i) {
      const auto place = path / "layers" / i;
      const auto blocks =
          place.projections(shape.modules, [&](const ModuleShape& module) {
            return LinearForm{.bias = module.name.starts_with("attn.")
                                          ? attention_bias
                                          : mlp_bias};
          });
      auto& [attention, no_cross_attention, feed_forward] =
          parts.layers.emplace_back();
      attention.projections = blocks.front();
      // The embeddings have just been normed.
      if (i > 0) attention.residual.input_norm = norm(place, "attn_norm");
      attention.heads = shape.heads;
      attention.head_size = shape.head_size;
      attention.frequencies = slides[i] ? local : global;
      if (slides[i]) attention.options.window = window;
      feed_forward.projections = blocks.back();
      feed_forward.residual.input_norm = norm(place, "mlp_norm");
      feed_forward.fused_gate = true;
    }
    parts.final_norm = norm(path, "final_norm");
    return parts;
  }

  Architecture shape;
  double epsilon;
  bool norm_bias;
  bool attention_bias;
  bool mlp_bias;
  std::int64_t window;
  std::vector<bool> slides;
  // The rotary frequencies of each kind of layer.
  std::vector<float> global;
  std::vector<float> local;
};

}  // namespace

ModelDesign design_modernbert(const ConfigFile& config) {
  for (const std::string key : {"hidden_activation", "classifier_activation"}) {
    if (config.text(key, "gelu") != "gelu") {
      config.refuse("only the " + key + " 'gelu' is supported");
    }
  }
  const auto pooling = config.text("classifier_pooling", "cls");
  if (pooling != "cls" && pooling != "mean") {
    config.refuse("classifier_pooling must be cls or mean");
  }
  const ModernBert stack(config);
  EncoderDesign encoder{stack.shape, stack.epsilon, "model.", stack};
  // Every head begins with the one transform, which was pretrained.
  auto& heads = encoder.heads;
  heads.masked = {"head.dense", Nonlinearity::kGelu, "head.norm",
                  config.flag("classifier_bias", false), stack.norm_bias};
  heads.masked_bias = "decoder.bias";
  heads.tagging = heads.pooler = heads.masked;
  heads.mean_pooling = pooling == "mean";
  return encoder_alone("ModernBert", std::move(encoder));
}

}  // namespace ablate

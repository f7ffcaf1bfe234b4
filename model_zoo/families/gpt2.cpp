#include <ATen/ops/zeros.h>

#include "model_zoo/families/families.h"

namespace ablate {
namespace {

Architecture describe_gpt2(const ConfigFile& config) {
  const auto hidden = config.size("n_embd", 768);
  const auto inner = config.size("n_inner", 4 * hidden);
  const auto heads = config.size("n_head", 12);
  if (hidden % heads != 0) config.refuse("n_head does not divide n_embd");
  const auto activation = config.text("activation_function", "gelu_new");
  if (activation != "gelu_new" && activation != "gelu_pytorch_tanh") {
    config.refuse("only the activation_function 'gelu_new' is supported");
  }
  if (!config.flag("scale_attn_weights", true) ||
      config.flag("scale_attn_by_inverse_layer_idx", false)) {
    config.refuse("only the standard scaling of attention is supported");
  }
  return {
      .layers = config.size("n_layer", 12),
      .hidden = hidden,
      .heads = heads,
      .key_heads = heads,
      .head_size = hidden / heads,
      .vocabulary = config.size("vocab_size", 50257),
      .positions = config.size("n_positions", 1024),
      .tied_head = config.flag("tie_word_embeddings", true),
      .modules = {{"attn.c_attn", 3 * hidden, hidden, {"q", "k", "v"}},
                  {"attn.c_proj", hidden, hidden, {"o"}},
                  {"mlp.c_fc", inner, hidden, {"gate", "up"}},
                  {"mlp.c_proj", hidden, inner, {"down"}}},
  };
}

struct Gpt2 {
  Architecture shape;
  double epsilon = 0;
  std::int64_t encoder_width = 0;  // Zero without an encoder.

  /// No checkpoint has it. With an output of zero, the decoder starts as the
  /// one that was pretrained.
  CrossAttention cross_attention(const ModulePath& path) const {
    const auto hidden = shape.hidden;
    auto& model = path.model();
    const auto module = [&](const std::string& name, std::int64_t out,
                            const at::Tensor& initial = {}) {
      const auto whole = path.path_of("crossattention." + name);
      return &model.add_fixed_linear(
          {whole,
           model.weights().own(whole + ".weight", {hidden, out}, initial),
           model.weights().own(whole + ".bias", {out}), /*transposed=*/true});
    };
    CrossAttention cross;
    cross.projections.inputs = {module("q_attn", hidden),
                                module("c_attn", 2 * hidden)};
    cross.projections.output =
        module("c_proj", hidden, at::zeros({hidden, hidden}));
    cross.residual = {.input_norm = model.own_norm(
                          path.path_of("ln_cross_attn"), hidden, epsilon),
                      .dropout = true};
    cross.head_size = shape.head_size;
    return cross;
  }

  Layer layer(const ModulePath& path) const {
    const auto after_norm = [&](const char* name) {
      return Residual{
          .input_norm = path.layer_norm(name, shape.hidden, epsilon),
          .dropout = true};
    };
    // Its Conv1D modules store [in, out].
    const auto blocks =
        path.projections(shape.modules, {.bias = true, .transposed = true});
    Layer made;
    auto& [attention, cross, feed_forward] = made;
    attention.projections = blocks.front();
    attention.residual = after_norm("ln_1");
    attention.heads = shape.heads;
    attention.head_size = shape.head_size;
    if (encoder_width > 0) cross = cross_attention(path);
    feed_forward.projections = blocks.back();
    feed_forward.residual = after_norm("ln_2");
    feed_forward.activation = Nonlinearity::kTanhGelu;
    return made;
  }

  DecoderParts operator()(const ModulePath& root) const {
    const auto outer = encoder_width > 0 ? root / "decoder" : root;
    const auto path = outer / "transformer";
    DecoderParts parts;
    auto& stack = parts.stack;
    for (std::int64_t i = 0; i < shape.layers; ++i) {
      stack.layers.push_back(layer(path / "h" / i));
    }
    stack.final_norm = path.layer_norm("ln_f", shape.hidden, epsilon);
    stack.embeddings = {
        .tokens = path.table("wte", shape.vocabulary, shape.hidden),
        .positions = path.table("wpe", shape.positions, shape.hidden),
        .dropout = true};
    parts.head.weight =
        shape.tied_head
            ? stack.embeddings.tokens
            : outer.table("lm_head", shape.vocabulary, shape.hidden);
    if (encoder_width > 0 && encoder_width != shape.hidden) {
      parts.bridge = &root.model().add_fixed_linear(root.model().own_linear(
          "enc_to_dec_proj", shape.hidden, encoder_width));
    }
    return parts;
  }
};

/// The original checkpoints were saved without the model's outer module.
std::string gpt2_name(const std::string& outer, const std::string& stored) {
  const bool whole =
      stored.starts_with("transformer.") || stored.starts_with("lm_head.");
  return outer + (whole ? "" : "transformer.") + stored;
}

DecoderDesign gpt2_decoder(const ConfigFile& config,
                           std::int64_t encoder_width) {
  const Gpt2 gpt2{describe_gpt2(config),
                  config.number("layer_norm_epsilon", 1e-5), encoder_width};
  return {gpt2.shape, gpt2};
}

}  // namespace

ModelDesign design_gpt2(const ConfigFile& config) {
  return {.class_name = "GPT2",
          .decoder = gpt2_decoder(config, 0),
          .rename = std::bind_front(gpt2_name, "")};
}

ModelDesign design_gpt2_behind(EncoderDesign encoder,
                               const ConfigFile& config) {
  encoder.path = "encoder.";
  auto decoder = gpt2_decoder(config, encoder.shape.hidden);
  return {"EncoderDecoder", std::move(encoder), std::move(decoder),
          std::bind_front(gpt2_name, "decoder.")};
}

}  // namespace ablate

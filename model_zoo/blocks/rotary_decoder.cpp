#include "model_zoo/blocks/rotary_decoder.h"

#include <ATen/ops/scalar_tensor.h>
#include <fmt/format.h>

#include "model_zoo/blocks/layer_types.h"

namespace ablate {
namespace {

Architecture rotary_shape(const ConfigFile& config,
                          const RotaryDefaults& defaults) {
  const auto size = [&](const char* key, std::int64_t usual,
                        std::int64_t derived) {
    return config.size(
        key, usual > 0 && !config.json().contains(key) ? usual : derived);
  };
  const auto hidden = config.size("hidden_size", defaults.hidden);
  const auto inner = config.size("intermediate_size", defaults.inner);
  const auto heads = config.size("num_attention_heads", defaults.heads);
  const auto key_heads = size("num_key_value_heads", defaults.key_heads, heads);
  const auto head_size = size("head_dim", defaults.head_size, hidden / heads);
  if (heads % key_heads != 0 || head_size % 2 != 0 || head_size == 0) {
    config.refuse("the numbers and the size of the heads do not fit together");
  }
  return {
      .layers = config.size("num_hidden_layers", defaults.layers),
      .hidden = hidden,
      .heads = heads,
      .key_heads = key_heads,
      .head_size = head_size,
      .vocabulary = config.size("vocab_size", defaults.vocabulary),
      .positions = config.size("max_position_embeddings", defaults.positions),
      .tied_head = config.flag("tie_word_embeddings", defaults.tied_head),
      .modules = {{"self_attn.q_proj", heads * head_size, hidden, {"q"}},
                  {"self_attn.k_proj", key_heads * head_size, hidden, {"k"}},
                  {"self_attn.v_proj", key_heads * head_size, hidden, {"v"}},
                  {"self_attn.o_proj", hidden, heads * head_size, {"o"}},
                  {"mlp.gate_proj", inner, hidden, {"gate"}},
                  {"mlp.up_proj", inner, hidden, {"up"}},
                  {"mlp.down_proj", hidden, inner, {"down"}}},
  };
}

}  // namespace

RotaryDecoder::RotaryDecoder(const ConfigFile& config,
                             const RotaryDefaults& defaults)
    : shape(rotary_shape(config, defaults)),
      activation(defaults.activation),
      norm_epsilon(config.number("rms_norm_eps", defaults.norm_epsilon)),
      frequencies(rotary_frequencies(
          config.with({{"rope_theta",
                        config.number("rope_theta", defaults.rope_theta)}}),
          shape.head_size)),
      slides(shape.layers) {
  // Gemma was trained with the tanh form, though its first configs say "gelu".
  const std::string usual = activation == Nonlinearity::kSilu ? "silu" : "gelu";
  const auto named = config.text("hidden_act", usual);
  if (named != usual && named != usual + "_pytorch_tanh") {
    config.refuse(fmt::format("only the hidden_act '{}' is supported", usual));
  }
}

void RotaryDecoder::read_windows(
    const ConfigFile& config, std::int64_t usual_window,
    const std::function<bool(std::int64_t)>& usually_slides) {
  window = config.json().contains("sliding_window")
               ? config.size("sliding_window", kNoWindow)
               : usual_window;
  slides = sliding_layers(config, shape.layers, usually_slides);
}

void RotaryDecoder::read_biases(const ConfigFile& config) {
  if (config.flag("attention_bias", false)) biased.insert({"q", "k", "v", "o"});
  if (config.flag("mlp_bias", false)) biased.insert({"gate", "up", "down"});
}

ModelDesign RotaryDecoder::design(std::string class_name) const {
  return {.class_name = std::move(class_name),
          .decoder = DecoderDesign{Architecture(shape), *this}};
}

DecoderParts RotaryDecoder::operator()(const ModulePath& path) const {
  const auto model = path / "model";
  DecoderParts parts;
  for (std::int64_t i = 0; i < shape.layers; ++i) {
    parts.stack.layers.push_back(layer(model / "layers" / i, i));
  }
  parts.stack.final_norm =
      model.rms_norm("norm", shape.hidden, norm_epsilon, offset_norms);
  auto& embeddings = parts.stack.embeddings;
  embeddings.tokens =
      model.table("embed_tokens", shape.vocabulary, shape.hidden);
  // The scale is rounded too, as in transformers: √3072 is 55.5 in bf16.
  embeddings.scale =
      at::scalar_tensor(embedding_scale, path.model().placement().type)
          .item<double>();
  parts.head.weight =
      shape.tied_head ? embeddings.tokens
                      : path.table("lm_head", shape.vocabulary, shape.hidden);
  parts.head.soft_cap = logit_cap;
  return parts;
}

Layer RotaryDecoder::layer(const ModulePath& path, std::int64_t number) const {
  const auto norm = [&](const char* name, std::int64_t size) {
    return path.rms_norm(name, size, norm_epsilon, offset_norms);
  };
  const auto blocks =
      path.projections(shape.modules, [&](const ModuleShape& module) {
        return LinearForm{.bias = biased.contains(module.targets.front())};
      });
  Layer made;
  auto& [attention, no_cross_attention, feed_forward] = made;
  attention.projections = blocks.front();
  attention.residual.input_norm = norm("input_layernorm", shape.hidden);
  attention.heads = shape.heads;
  attention.head_size = shape.head_size;
  attention.frequencies = frequencies;
  if (slides[number]) attention.options.window = window;
  if (head_norms) {
    attention.query_norm = norm("self_attn.q_norm", shape.head_size);
    attention.key_norm = norm("self_attn.k_norm", shape.head_size);
  }
  if (adjust) adjust(number, attention);

  feed_forward.projections = blocks.back();
  feed_forward.activation = activation;
  feed_forward.fused_gate = blocks.back().inputs.size() == 1;
  const auto after_attention = norm("post_attention_layernorm", shape.hidden);
  feed_forward.residual.input_norm = after_attention;
  if (output_norms) {
    attention.residual.output_norm = after_attention;
    feed_forward.residual = {norm("pre_feedforward_layernorm", shape.hidden),
                             norm("post_feedforward_layernorm", shape.hidden)};
  }
  return made;
}

}  // namespace ablate

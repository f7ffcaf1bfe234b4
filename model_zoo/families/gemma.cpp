#include <cmath>

#include "model_zoo/blocks/layer_types.h"
#include "model_zoo/blocks/rotary_decoder.h"
#include "model_zoo/families/families.h"

namespace ablate {
namespace {

RotaryDecoder gemma_decoder(const ConfigFile& config, RotaryDefaults defaults) {
  if (config.flag("use_bidirectional_attention", false)) {
    config.refuse("use_bidirectional_attention is not supported");
  }
  defaults.head_size = 256;
  defaults.tied_head = true;
  defaults.activation = Nonlinearity::kTanhGelu;
  RotaryDecoder decoder(config, defaults);
  decoder.read_biases(config);
  decoder.offset_norms = true;
  decoder.embedding_scale = std::sqrt(decoder.shape.hidden);
  return decoder;
}

/// What Gemma 2 and 3 share. One layer in every `period` has no window.
RotaryDecoder later_gemma(const ConfigFile& config, std::int64_t vocabulary,
                          std::int64_t positions, std::int64_t period) {
  if (config.text("hidden_activation", "gelu_pytorch_tanh") !=
      "gelu_pytorch_tanh") {
    config.refuse(
        "only the hidden_activation 'gelu_pytorch_tanh' is supported");
  }
  auto decoder = gemma_decoder(config, {.layers = 26,
                                        .hidden = 2304,
                                        .inner = 9216,
                                        .heads = 8,
                                        .key_heads = 4,
                                        .vocabulary = vocabulary,
                                        .positions = positions});
  decoder.output_norms = true;
  decoder.read_windows(config, 4096, [&](std::int64_t layer) {
    return (layer + 1) % period != 0;
  });
  return decoder;
}

double gemma_score_scale(const ConfigFile& config) {
  const double scalar = config.number("query_pre_attn_scalar", 256);
  if (scalar <= 0) config.refuse("query_pre_attn_scalar must be positive");
  return 1 / std::sqrt(scalar);
}

/// Null means none, which is zero here.
double soft_cap(const ConfigFile& config, const std::string& key,
                double usual) {
  const double cap =
      config.json().contains(key) ? config.number(key, 0) : usual;
  if (cap < 0) config.refuse(key + " must be positive or null");
  return cap;
}

}  // namespace

ModelDesign design_gemma(const ConfigFile& config) {
  return gemma_decoder(config, {.layers = 28,
                                .hidden = 3072,
                                .inner = 24576,
                                .heads = 16,
                                .key_heads = 16,
                                .vocabulary = 256000,
                                .positions = 8192})
      .design("Gemma");
}

ModelDesign design_gemma2(const ConfigFile& config) {
  auto decoder = later_gemma(config, 256000, 8192, 2);
  decoder.logit_cap = soft_cap(config, "final_logit_softcapping", 30);
  decoder.adjust = [scale = gemma_score_scale(config),
                    cap = soft_cap(config, "attn_logit_softcapping", 50)](
                       std::int64_t, SelfAttention& attention) {
    attention.options.scale = scale;
    attention.options.soft_cap = cap;
  };
  return decoder.design("Gemma2");
}

ModelDesign design_gemma3_text(const ConfigFile& config) {
  if (soft_cap(config, "attn_logit_softcapping", 0) > 0) {
    config.refuse("Gemma 3 has no attn_logit_softcapping; set it to null");
  }
  auto decoder = later_gemma(config, 262208, 131072,
                             config.size("sliding_window_pattern", 6));
  decoder.head_norms = true;
  decoder.logit_cap = soft_cap(config, "final_logit_softcapping", 0);
  const auto head_size = decoder.shape.head_size;
  decoder.frequencies = frequencies_by_layer_type(config, /*sliding=*/false,
                                                  "rope_theta", 1e6, head_size);
  // Only the layers without a window are scaled.
  const auto local = frequencies_by_layer_type(
      config.with({{"rope_scaling", nullptr}}), /*sliding=*/true,
      "rope_local_base_freq", 1e4, head_size);
  decoder.adjust = [local, slides = decoder.slides,
                    scale = gemma_score_scale(config)](
                       std::int64_t layer, SelfAttention& attention) {
    attention.options.scale = scale;
    if (slides[layer]) attention.frequencies = local;
  };
  return decoder.design("Gemma3Text");
}

/// The language model of a checkpoint that also reads images.
ModelDesign design_gemma3(const ConfigFile& config) {
  Json outer{{"model_type", "gemma3_text"},
             {"architectures", Json::array({"Gemma3ForCausalLM"})}};
  if (config.json().contains("eos_token_id")) {
    outer["eos_token_id"] = config.value("eos_token_id");
  }
  const auto text = config.section("text_config").with(outer);
  auto design = design_gemma3_text(text);
  design.own_config = text.json();
  design.rename = [](std::string name) {
    const std::string_view inner = "language_model.";
    const auto at = name.find(inner);
    return at == std::string::npos ? name : name.erase(at, inner.size());
  };
  return design;
}

}  // namespace ablate

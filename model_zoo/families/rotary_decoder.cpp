#include "model_zoo/families/rotary_decoder.h"

#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include "model_zoo/ops/norms.h"
#include "model_zoo/ops/rotary.h"

namespace ablate {
namespace {

class RotaryDecoder final : public CausalModel {
 public:
  RotaryDecoder(RotaryDesign design, Weights checkpoint)
      : CausalModel(std::move(checkpoint)), design_(std::move(design)) {
    const auto& shape = design_.shape;
    const auto norm = [&](const std::string& name) {
      return RmsNorm{weights().get(name + ".weight", {shape.hidden}),
                     design_.norm_epsilon, design_.offset_norms};
    };
    for (std::int64_t i = 0; i < shape.layers; ++i) {
      const auto prefix = fmt::format("model.layers.{}.", i);
      auto module = shape.modules.begin();
      const auto next = [&]() -> const Linear& {
        const auto& [name, out, in, targets] = *module++;
        return add_linear(weights().linear(
            prefix + name, out, in,
            {.bias = design_.biased.contains(targets.front())}));
      };
      layers_.push_back({
          .attention_norm = norm(prefix + "input_layernorm"),
          .query = next(),
          .key = next(),
          .value = next(),
          .output = next(),
          .mlp_norm = norm(prefix + "post_attention_layernorm"),
          .gate = next(),
          .up = next(),
          .down = next(),
      });
    }
    final_norm_ = norm("model.norm");
    embeddings_ = weights().get("model.embed_tokens.weight",
                                {shape.vocabulary, shape.hidden});
    set_head({shape.tied_head
                  ? embeddings_
                  : weights().get("lm_head.weight", embeddings_.sizes())});
    frequencies_ =
        at::tensor(design_.frequencies, at::kFloat).to(placement().device);
  }

 private:
  struct Layer {
    RmsNorm attention_norm;
    const Linear& query;
    const Linear& key;
    const Linear& value;
    const Linear& output;
    RmsNorm mlp_norm;
    const Linear& gate;
    const Linear& up;
    const Linear& down;
  };

  at::Tensor final_states(const Batch& batch) const override {
    const auto type = placement().type;
    const Rotation rotate(frequencies_, batch.positions, type);
    // The scale is rounded too, as in transformers: √3072 is 55.5 in bf16.
    auto x = look_up(embeddings_, batch.tokens)
                 .mul(at::scalar_tensor(design_.embedding_scale, type));
    for (size_t i = 0; i < layers_.size(); ++i) {
      x = through(
          i, layers_.size(),
          std::bind_front(&RotaryDecoder::layer, this, i, batch, rotate), x);
    }
    return final_norm_(x);
  }

  at::Tensor layer(size_t i, const Batch& batch, Rotation rotate,
                   at::Tensor x) const {
    const auto heads = [&](const at::Tensor& flat) {
      return flat.view({flat.size(0), -1, design_.shape.head_size});
    };
    const auto& own = layers_[i];
    const bool last = i + 1 == layers_.size();
    auto normed = own.attention_norm(x);
    // The last layer's queries are of fewer rows.
    std::vector projections{&own.key, &own.value};
    if (!last) projections.push_back(&own.query);
    auto projected = Linear::all(normed, projections);
    const auto keys = rotate(heads(std::exchange(projected[0], {})));
    const auto values = heads(projected[1]);
    if (last) {
      x = batch.wanted(x);
      projected.push_back(own.query(batch.wanted(normed)));
      rotate = Rotation(frequencies_, batch.wanted(batch.positions),
                        x.scalar_type());
    }
    const auto queries = rotate(heads(std::exchange(projected[2], {})));
    x = x.add(own.output(
        batch.attend(i, last, queries, {keys, values}, design_.windows[i])));

    normed = own.mlp_norm(x);
    projected = Linear::all(normed, {&own.gate, &own.up});
    return own.down.layer_output(
        x, gated(design_.activation, projected[0], projected[1]));
  }

  RotaryDesign design_;
  at::Tensor embeddings_;
  at::Tensor frequencies_;
  std::vector<Layer> layers_;
  RmsNorm final_norm_;
};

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

RotaryDesign::RotaryDesign(const ConfigFile& config,
                           const RotaryDefaults& defaults)
    : shape(rotary_shape(config, defaults)),
      activation(defaults.activation),
      norm_epsilon(config.number("rms_norm_eps", 1e-6)),
      frequencies(rotary_frequencies(config, shape.head_size)),
      windows(shape.layers, kNoWindow) {
  // Gemma was trained with the tanh form, though its first configs say "gelu".
  const std::string usual = activation == Activation::kSilu ? "silu" : "gelu";
  const auto named = config.text("hidden_act", usual);
  if (named != usual && named != usual + "_pytorch_tanh") {
    config.refuse(fmt::format("only the hidden_act '{}' is supported", usual));
  }
}

void RotaryDesign::read_windows(const ConfigFile& config, double first) {
  // Null means no window, but saying nothing means Mistral's first.
  const auto window = config.json().contains("sliding_window")
                          ? config.size("sliding_window", kNoWindow)
                          : 4096;
  const auto& kinds = config.value("layer_types");
  const auto is_known = [](const Json& kind) {
    return kind == "sliding_attention" || kind == "full_attention";
  };
  if (!kinds.is_null() &&
      (!kinds.is_array() || kinds.size() != windows.size() ||
       !std::ranges::all_of(kinds, is_known))) {
    config.refuse(
        fmt::format("layer_types must give full_attention or sliding_attention "
                    "for each of the {} layers",
                    windows.size()));
  }
  for (size_t i = 0; i < windows.size(); ++i) {
    const bool slides = kinds.is_null() ? static_cast<double>(i) >= first
                                        : kinds[i] == "sliding_attention";
    if (slides) windows[i] = window;
  }
}

std::unique_ptr<CausalModel> load_rotary_decoder(RotaryDesign design,
                                                 Weights weights) {
  return std::make_unique<RotaryDecoder>(std::move(design), std::move(weights));
}

}  // namespace ablate

#include <ATen/ops/gelu.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include "model_zoo/families/families.h"
#include "model_zoo/ops/norms.h"

namespace ablate {
namespace {

class Gpt2 final : public CausalModel {
 public:
  /// `outer` comes before each name.
  Gpt2(const ConfigFile& config, Weights checkpoint, const std::string& outer,
       const std::optional<PostNormDesign>& encoder = {})
      : CausalModel(std::move(checkpoint)),
        shape_(describe_gpt2(config)),
        epsilon_(config.number("layer_norm_epsilon", 1e-5)) {
    if (encoder) add_encoder(*encoder);
    if (encoder && encoder->shape.hidden != shape_.hidden) {
      bridge_ =
          own_linear("enc_to_dec_proj", shape_.hidden, encoder->shape.hidden);
    }
    const auto inner = outer + "transformer.";
    const auto norm = [&](const std::string& name) {
      return LayerNorm{weights().get(name + ".weight", {shape_.hidden}),
                       weights().get(name + ".bias", {shape_.hidden}),
                       epsilon_};
    };
    for (std::int64_t i = 0; i < shape_.layers; ++i) {
      const auto prefix = fmt::format("{}h.{}.", inner, i);
      auto module = shape_.modules.begin();
      const auto next = [&]() -> const Linear& {
        const auto& [name, out, in, targets] = *module++;
        // Its Conv1D modules store [in, out].
        return add_linear(weights().linear(prefix + name, out, in,
                                           {.bias = true, .transposed = true}));
      };
      layers_.push_back({
          .attention_norm = norm(prefix + "ln_1"),
          .query_key_value = next(),
          .output = next(),
          .mlp_norm = norm(prefix + "ln_2"),
          .up = next(),
          .down = next(),
      });
      if (encoder) add_cross_attention(prefix);
    }
    final_norm_ = norm(inner + "ln_f");
    embeddings_ =
        weights().get(inner + "wte.weight", {shape_.vocabulary, shape_.hidden});
    positions_ =
        weights().get(inner + "wpe.weight", {shape_.positions, shape_.hidden});
    set_head({shape_.tied_head ? embeddings_
                               : weights().get(outer + "lm_head.weight",
                                               embeddings_.sizes())});
  }

 private:
  struct Layer {
    LayerNorm attention_norm;
    const Linear& query_key_value;
    const Linear& output;
    LayerNorm mlp_norm;
    const Linear& up;
    const Linear& down;
  };
  struct CrossAttention {
    LayerNorm norm;
    Linear query;
    Linear key_value;
    Linear output;
  };

  void add_cross_attention(const std::string& prefix) {
    const auto hidden = shape_.hidden;
    const auto module = [&](const char* name, std::int64_t out,
                            const at::Tensor& initial = {}) {
      const auto path = prefix + "crossattention." + name;
      return Linear(path,
                    weights().own(path + ".weight", {hidden, out}, initial),
                    weights().own(path + ".bias", {out}), /*transposed=*/true);
    };
    // With an output of zero, it starts as the decoder that was pretrained.
    cross_.push_back({own_norm(prefix + "ln_cross_attn", hidden, epsilon_),
                      module("q_attn", hidden), module("c_attn", 2 * hidden),
                      module("c_proj", hidden, at::zeros({hidden, hidden}))});
  }

  at::Tensor bridged(const at::Tensor& states) const override {
    return bridge_ ? (*bridge_)(states) : states;
  }

  at::Tensor final_states(const Batch& batch) const override {
    auto x = tied_to_encoder(
        *this, batch,
        dropped(look_up(embeddings_, batch.tokens)
                    .add(look_up(positions_, batch.positions))));
    for (size_t i = 0; i < layers_.size(); ++i) {
      x = through(i, layers_.size(),
                  std::bind_front(&Gpt2::layer, this, i, batch), x);
    }
    return final_norm_(x);
  }

  /// Each is [rows, heads, head size].
  std::vector<at::Tensor> parts_of(const at::Tensor& fused) const {
    return fused.view({fused.size(0), -1, shape_.heads, shape_.head_size})
        .unbind(1);
  }

  at::Tensor layer(size_t i, const Batch& batch, at::Tensor x) const {
    const auto& own = layers_[i];
    const bool last = i + 1 == layers_.size();
    auto parts = parts_of(own.query_key_value(own.attention_norm(x)));
    if (last) {
      x = batch.wanted(x);
      parts[0] = batch.wanted(parts[0]);
    }
    x = x.add(dropped(
        own.output(batch.attend(i, last, parts[0], {parts[1], parts[2]}))));
    if (!cross_.empty()) {
      const auto& cross = cross_[i];
      const auto project_states = [&](const at::Tensor& states) {
        const auto both = parts_of(cross.key_value(states));
        return KeysAndValues{both[0], both[1]};
      };
      x = x.add(dropped(cross.output(batch.attend_to_encoded(
          i, parts_of(cross.query(cross.norm(x)))[0], project_states))));
    }
    return x.add(dropped(own.down(at::gelu(own.up(own.mlp_norm(x)), "tanh"))));
  }

  Architecture shape_;
  double epsilon_;
  at::Tensor embeddings_;
  at::Tensor positions_;
  std::vector<Layer> layers_;
  std::vector<CrossAttention> cross_;
  std::optional<Linear> bridge_;
  LayerNorm final_norm_;
};

/// The original checkpoints were saved without the model's outer module.
std::string gpt2_name(const std::string& outer, const std::string& stored) {
  const bool whole =
      stored.starts_with("transformer.") || stored.starts_with("lm_head.");
  return outer + (whole ? "" : "transformer.") + stored;
}

}  // namespace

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

std::unique_ptr<CausalModel> load_gpt2(const ConfigFile& config,
                                       Weights weights) {
  weights.rename(std::bind_front(gpt2_name, ""));
  return std::make_unique<Gpt2>(config, std::move(weights), "");
}

std::unique_ptr<CausalModel> load_bert_gpt(const ConfigFile& encoder_config,
                                           Weights encoder,
                                           const ConfigFile& config,
                                           Weights weights) {
  encoder.rename(std::bind_front(bert_name, "encoder."));
  weights.rename(std::bind_front(gpt2_name, "decoder."));
  weights.merge(std::move(encoder));
  return std::make_unique<Gpt2>(config, std::move(weights), "decoder.",
                                design_bert(encoder_config, "encoder."));
}

}  // namespace ablate

#include <ATen/ops/silu.h>
#include <ATen/ops/tensor.h>
#include <fmt/format.h>

#include "model_zoo/families/family.h"
#include "model_zoo/layers/norms.h"
#include "model_zoo/layers/rotary.h"

namespace ablate {
namespace {

class Llama final : public CausalModel {
 public:
  Llama(const ConfigFile& config, const Weights& weights)
      : CausalModel(weights.placement()), shape_(describe_llama(config)) {
    const auto norm = [&](const std::string& name) {
      return RmsNorm{weights.get(name + ".weight", {shape_.hidden}),
                     config.number("rms_norm_eps", 1e-6)};
    };
    for (std::int64_t i = 0; i < shape_.layers; ++i) {
      const auto prefix = fmt::format("model.layers.{}.", i);
      auto module = shape_.modules.begin();
      const auto next = [&](const char* bias_flag) -> const Linear& {
        const auto& [name, out, in, targets] = *module++;
        return add_linear(prefix + name,
                          weights.get(prefix + name + ".weight", {out, in}),
                          config.flag(bias_flag, false)
                              ? weights.get(prefix + name + ".bias", {out})
                              : at::Tensor());
      };
      layers_.push_back({
          .attention_norm = norm(prefix + "input_layernorm"),
          .query = next("attention_bias"),
          .key = next("attention_bias"),
          .value = next("attention_bias"),
          .output = next("attention_bias"),
          .mlp_norm = norm(prefix + "post_attention_layernorm"),
          .gate = next("mlp_bias"),
          .up = next("mlp_bias"),
          .down = next("mlp_bias"),
      });
    }
    final_norm_ = norm("model.norm");
    embeddings_ = weights.get("model.embed_tokens.weight",
                              {shape_.vocabulary, shape_.hidden});
    set_head(shape_.tied_head
                 ? embeddings_
                 : weights.get("lm_head.weight", embeddings_.sizes()));
    frequencies_ =
        at::tensor(rotary_frequencies(config, shape_.head_size), at::kFloat)
            .to(placement().device);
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

  at::Tensor final_states(Batch& batch) const override {
    const auto heads = [&](const at::Tensor& x) {
      return x.view({x.size(0), -1, shape_.head_size});
    };
    const auto type = placement().type;
    Rotation rotate(frequencies_, batch.positions(), type);
    auto x = embeddings_.index_select(0, batch.tokens());
    for (size_t i = 0; i < layers_.size(); ++i) {
      const auto& layer = layers_[i];
      const bool last = i + 1 == layers_.size();
      auto normed = layer.attention_norm(x);
      const auto keys = rotate(heads(layer.key(normed)));
      const auto values = heads(layer.value(normed));
      if (last) {
        x = batch.wanted(x);
        normed = batch.wanted(normed);
        rotate = Rotation(frequencies_, batch.wanted(batch.positions()), type);
      }
      const auto queries = rotate(heads(layer.query(normed)));
      x = x.add(layer.output(batch.attend(i, last, queries, keys, values)));

      normed = layer.mlp_norm(x);
      x = x.add(layer.down(at::silu(layer.gate(normed)).mul(layer.up(normed))));
    }
    return final_norm_(x);
  }

  Architecture shape_;
  at::Tensor embeddings_;
  at::Tensor frequencies_;
  std::vector<Layer> layers_;
  RmsNorm final_norm_;
};

}  // namespace

Architecture describe_llama(const ConfigFile& config) {
  const auto hidden = config.size("hidden_size", 4096);
  const auto inner = config.size("intermediate_size", 11008);
  const auto heads = config.size("num_attention_heads", 32);
  const auto key_heads = config.size("num_key_value_heads", heads);
  const auto head_size = config.size("head_dim", hidden / heads);
  if (heads % key_heads != 0 || head_size % 2 != 0 || head_size == 0) {
    config.refuse("the numbers and the size of the heads do not fit together");
  }
  if (config.text("hidden_act", "silu") != "silu") {
    config.refuse("only the hidden_act 'silu' is supported");
  }
  rotary_frequencies(config, head_size);  // For its refusal.
  return {
      .layers = config.size("num_hidden_layers", 32),
      .hidden = hidden,
      .heads = heads,
      .key_heads = key_heads,
      .head_size = head_size,
      .vocabulary = config.size("vocab_size", 32000),
      .positions = config.size("max_position_embeddings", 2048),
      .tied_head = config.flag("tie_word_embeddings", false),
      .modules = {{"self_attn.q_proj", heads * head_size, hidden, {"q"}},
                  {"self_attn.k_proj", key_heads * head_size, hidden, {"k"}},
                  {"self_attn.v_proj", key_heads * head_size, hidden, {"v"}},
                  {"self_attn.o_proj", hidden, heads * head_size, {"o"}},
                  {"mlp.gate_proj", inner, hidden, {"gate"}},
                  {"mlp.up_proj", inner, hidden, {"up"}},
                  {"mlp.down_proj", hidden, inner, {"down"}}},
  };
}

std::unique_ptr<CausalModel> load_llama(const ConfigFile& config,
                                        const Weights& weights) {
  return std::make_unique<Llama>(config, weights);
}

}  // namespace ablate

#include <ATen/ops/gelu.h>
#include <fmt/format.h>

#include "model_zoo/families/families.h"
#include "model_zoo/layers/norms.h"

namespace ablate {
namespace {

class Gpt2 final : public CausalModel {
 public:
  Gpt2(const ConfigFile& config, Weights checkpoint)
      : CausalModel(std::move(checkpoint)), shape_(describe_gpt2(config)) {
    // The original checkpoints were saved without the model's outer module.
    const std::string outer =
        weights().contains("wte.weight") ? "" : "transformer.";
    const auto get = [&](const std::string& name, at::IntArrayRef shape) {
      return weights().get(outer + name, shape);
    };
    const auto norm = [&](const std::string& name) {
      return LayerNorm{get(name + ".weight", {shape_.hidden}),
                       get(name + ".bias", {shape_.hidden}),
                       config.number("layer_norm_epsilon", 1e-5)};
    };
    for (std::int64_t i = 0; i < shape_.layers; ++i) {
      const auto prefix = fmt::format("h.{}.", i);
      auto module = shape_.modules.begin();
      const auto next = [&]() -> const Linear& {
        const auto& [name, out, in, targets] = *module++;
        const auto path = prefix + name;
        // Its Conv1D modules store [in, out].
        return add_linear({"transformer." + path,
                           get(path + ".weight", {in, out}),
                           get(path + ".bias", {out}), /*transposed=*/true});
      };
      layers_.push_back({
          .attention_norm = norm(prefix + "ln_1"),
          .query_key_value = next(),
          .output = next(),
          .mlp_norm = norm(prefix + "ln_2"),
          .up = next(),
          .down = next(),
      });
    }
    final_norm_ = norm("ln_f");
    embeddings_ = get("wte.weight", {shape_.vocabulary, shape_.hidden});
    positions_ = get("wpe.weight", {shape_.positions, shape_.hidden});
    set_head(shape_.tied_head
                 ? embeddings_
                 : weights().get("lm_head.weight", embeddings_.sizes()));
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

  at::Tensor final_states(const Batch& batch) const override {
    auto x = look_up(embeddings_, batch.tokens)
                 .add(look_up(positions_, batch.positions));
    for (size_t i = 0; i < layers_.size(); ++i) {
      x = through(std::bind_front(&Gpt2::layer, this, i, batch), x);
    }
    return final_norm_(x);
  }

  at::Tensor layer(size_t i, const Batch& batch, at::Tensor x) const {
    const auto& own = layers_[i];
    const bool last = i + 1 == layers_.size();
    auto parts = own.query_key_value(own.attention_norm(x))
                     .view({-1, 3, shape_.heads, shape_.head_size})
                     .unbind(1);
    if (last) {
      x = batch.wanted(x);
      parts[0] = batch.wanted(parts[0]);
    }
    x = x.add(
        own.output(batch.attend(i, last, parts[0], {parts[1], parts[2]})));
    return x.add(own.down(at::gelu(own.up(own.mlp_norm(x)), "tanh")));
  }

  Architecture shape_;
  at::Tensor embeddings_;
  at::Tensor positions_;
  std::vector<Layer> layers_;
  LayerNorm final_norm_;
};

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
  return std::make_unique<Gpt2>(config, std::move(weights));
}

}  // namespace ablate

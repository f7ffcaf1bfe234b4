#include <ATen/ops/arange.h>
#include <fmt/format.h>

#include <cmath>

#include "model_zoo/families/families.h"

namespace ablate {
namespace {

/// Its positions are relative, so only a study's max_length limits them.
constexpr std::int64_t kT5Positions = 1 << 20;

struct T5Half {
  T5Half(const ConfigFile& config, bool is_decoder)
      : decodes(is_decoder),
        epsilon(config.number("layer_norm_epsilon", 1e-6)),
        buckets(config.size("relative_attention_num_buckets", 32)),
        reach(config.size("relative_attention_max_distance", 128)) {
    if (buckets < 4 || reach <= buckets / 2) {
      config.refuse(
          "the buckets of relative attention do not fit its distance");
    }
    const auto form = config.text("feed_forward_proj", "relu");
    if (form != "relu" && form != "gated-gelu") {
      config.refuse(
          "only the feed_forward_proj 'relu' or 'gated-gelu' is supported");
    }
    const auto layers = config.size("num_layers", 6);
    const auto heads = config.size("num_heads", 8);
    shape = {
        .kind = decodes ? ModelKind::kEncoderDecoder : ModelKind::kEncoder,
        .layers = decodes ? config.size("num_decoder_layers", layers) : layers,
        .hidden = config.size("d_model", 512),
        .heads = heads,
        .key_heads = heads,
        .head_size = config.size("d_kv", 64),
        .vocabulary = config.size("vocab_size", 32128),
        .positions = kT5Positions,
        // transformers 5 saves every T5 as tied, and notes what it was here.
        .tied_head = config.flag("scale_decoder_outputs",
                                 config.flag("tie_word_embeddings", true)),
        .drops_attention = true};
    add_modules(config.size("d_ff", 2048), /*gated=*/form != "relu");
  }

  void add_modules(std::int64_t inner, bool gated) {
    const auto hidden = shape.hidden;
    const auto width = shape.heads * shape.head_size;
    auto& modules = shape.modules;
    for (const std::string block :
         {"layer.0.SelfAttention.", "layer.1.EncDecAttention."}) {
      for (const std::string name : {"q", "k", "v"}) {
        modules.push_back({block + name, width, hidden, {name}});
      }
      modules.push_back({block + "o", hidden, width, {"o"}});
      if (!decodes) break;
    }
    const auto block = fmt::format("layer.{}.DenseReluDense.", decodes ? 2 : 1);
    if (gated) {
      modules.push_back({block + "wi_0", inner, hidden, {"gate"}});
      modules.push_back({block + "wi_1", inner, hidden, {"up"}});
    } else {
      modules.push_back({block + "wi", inner, hidden, {"gate", "up"}});
    }
    // transformers never quantises it, so an adapter must be trained on it
    // whole.
    modules.push_back(
        {block + "wo", hidden, inner, {"down"}, /*quantizable=*/false});
  }

  /// The bucket of each distance in AttentionOptions::bias. Near keys have one
  /// each, and further ones share ever wider ones. An encoder gives the upper
  /// half to the keys ahead.
  at::Tensor bucket_by_distance() const {
    const auto behind = at::arange(-reach, reach + 1);
    const auto count = decodes ? buckets : buckets / 2;
    const auto exact = count / 2;
    const auto distance = decodes ? behind.clamp_min(0) : behind.abs();
    // In single precision, so that the edges fall where transformers has them.
    const auto far = distance.clamp_min(exact)
                         .to(at::kFloat)
                         .div(exact)
                         .log()
                         .div(std::log(static_cast<double>(reach) /
                                       static_cast<double>(exact)));
    const auto bucket = distance.where(
        distance.lt(exact),
        far.mul(count - exact).to(at::kLong).add(exact).clamp_max(count - 1));
    return decodes ? bucket : bucket.add(behind.lt(0).mul(count));
  }

  StackParts operator()(const ModulePath& root) const {
    const auto path = root / (decodes ? "decoder" : "encoder");
    const auto& placement = root.model().placement();
    // Its sums outgrow fp16, so there they are kept in fp32 between the blocks.
    const auto norm = [&](const std::string& name) -> Norm {
      return [wide = path.rms_norm(name, shape.hidden, epsilon),
              type = placement.type](const at::Tensor& x) {
        return wide(x).to(type);
      };
    };
    const auto position_bias =
        [table =
             path.table("block.0.layer.0.SelfAttention.relative_attention_bias",
                        buckets, shape.heads),
         rows = bucket_by_distance().to(placement.device)] {
          return table.index_select(0, rows).to(at::kFloat).t();
        };
    StackParts parts;
    parts.embeddings = {
        .tokens = root.table("shared", shape.vocabulary, shape.hidden),
        .dropout = true};
    for (std::int64_t i = 0; i < shape.layers; ++i) {
      const auto blocks = (path / "block" / i).projections(shape.modules);
      const auto around = [&](size_t block) {
        return Residual{.input_norm = norm(fmt::format(
                            "block.{}.layer.{}.layer_norm", i, block)),
                        .dropout = true};
      };
      auto& [attention, cross, feed_forward] = parts.layers.emplace_back();
      attention.projections = blocks.front();
      attention.residual = around(0);
      attention.heads = shape.heads;
      attention.head_size = shape.head_size;
      attention.options.scale = 1;
      attention.position_bias = position_bias;
      if (decodes) {
        cross = {blocks[1], around(1), shape.head_size, attention.options};
      }
      feed_forward.projections = blocks.back();
      feed_forward.residual = around(blocks.size() - 1);
      feed_forward.activation = blocks.back().inputs.size() == 1
                                    ? Nonlinearity::kRelu
                                    : Nonlinearity::kTanhGelu;
      feed_forward.inner_dropout = true;
      feed_forward.wide_output = placement.type == at::kHalf;
    }
    parts.final_norm = norm("final_layer_norm");
    parts.final_dropout = true;
    return parts;
  }

  bool decodes;
  double epsilon;
  std::int64_t buckets;
  std::int64_t reach;
  Architecture shape;
};

DecoderParts t5_decoder(const T5Half& half, const ModulePath& path) {
  const auto& shape = half.shape;
  DecoderParts parts;
  parts.stack = half(path);
  parts.head.weight = parts.stack.embeddings.tokens;
  if (shape.tied_head) {
    parts.stack.final_norm =
        [norm = parts.stack.final_norm, scale = 1 / std::sqrt(shape.hidden)](
            const at::Tensor& x) { return norm(x).mul(scale); };
  } else if (path.model().weights().contains("lm_head.weight")) {
    parts.head.weight = path.table("lm_head", shape.vocabulary, shape.hidden);
  }
  return parts;
}

}  // namespace

ModelDesign design_t5(const ConfigFile& config) {
  const T5Half encoder(config, /*is_decoder=*/false);
  const T5Half decoder(config, /*is_decoder=*/true);
  return {"T5", EncoderDesign{encoder.shape, encoder.epsilon, "", encoder},
          DecoderDesign{decoder.shape, std::bind_front(t5_decoder, decoder)},
          [](const std::string& name) {
            // Of tensors that are tied, a file may keep any one.
            return name.ends_with("embed_tokens.weight") ? "shared.weight"
                                                         : name;
          }};
}

}  // namespace ablate

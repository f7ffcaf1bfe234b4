#include "model_zoo/families/post_norm.h"

#include <ATen/ops/gelu.h>
#include <fmt/format.h>

#include "model_zoo/families/causal_model.h"

namespace ablate {

PostNormStack::PostNormStack(Model& model, PostNormDesign design)
    : model_(model), design_(std::move(design)) {
  const auto& shape = design_.shape;
  auto& weights = model.weights();
  const auto table = [&](const std::string& name, std::int64_t rows) {
    return weights.get(name + ".weight", {rows, shape.hidden});
  };
  const auto norm = [&](const std::string& name) {
    return LayerNorm{weights.get(name + ".weight", {shape.hidden}),
                     weights.get(name + ".bias", {shape.hidden}),
                     design_.norm_epsilon};
  };
  tokens_ = table(design_.token_table, shape.vocabulary);
  positions_ =
      table(design_.position_table, design_.first_position + shape.positions);
  if (design_.segments > 0) {
    segments_ = table(design_.segment_table, design_.segments);
  }
  embedding_norm_ = norm(design_.embedding_norm);
  for (std::int64_t i = 0; i < shape.layers; ++i) {
    const auto prefix = fmt::format("{}.{}.", design_.layers, i);
    auto module = shape.modules.begin();
    const auto next = [&]() -> const Linear& {
      const auto& [name, out, in, targets] = *module++;
      return model.add_linear(
          weights.linear(prefix + name, out, in, {.bias = true}));
    };
    const auto block = [&](const std::string& name) {
      return AttentionBlock{next(), next(), next(), next(),
                            norm(prefix + name)};
    };
    layers_.push_back({.own = block(design_.attention_norm),
                       .cross = design_.cross_norm.empty()
                                    ? std::nullopt
                                    : std::optional(block(design_.cross_norm)),
                       .up = next(),
                       .down = next(),
                       .norm = norm(prefix + design_.mlp_norm)});
  }
}

at::Tensor PostNormStack::operator()(const Batch& batch,
                                     const LayerFunction& after_first) const {
  auto x = model_.look_up(tokens_, batch.tokens).mul(design_.embedding_scale);
  if (segments_.defined()) {
    x = x.add(batch.segments.defined()
                  ? model_.look_up(segments_, batch.segments)
                  : segments_[0].to(x.dtype()));
  }
  x = x.add(
      model_.look_up(positions_, batch.positions.add(design_.first_position)));
  x = tied_to_encoder(model_, batch, model_.dropped(embedding_norm_(x)));
  for (size_t i = 0; i < layers_.size(); ++i) {
    x = model_.through(i, layers_.size(),
                       std::bind_front(&PostNormStack::layer, this, i, batch),
                       x);
    if (i == 0 && after_first) x = after_first(x);
  }
  return x;
}

at::Tensor PostNormStack::read(std::span<const std::span<const Token>> texts,
                               const LayerFunction& after_first) const {
  return (*this)(
      side_by_side(texts, /*causal=*/false, model_.placement().device),
      after_first);
}

at::Tensor PostNormStack::layer(size_t i, const Batch& batch,
                                at::Tensor x) const {
  const auto heads = [&](const at::Tensor& flat) {
    return flat.view({flat.size(0), -1, design_.shape.head_size});
  };
  const auto projected = [&](const AttentionBlock& block, const at::Tensor& y) {
    return KeysAndValues{heads(block.key(y)), heads(block.value(y))};
  };
  const auto add = [&](const LayerNorm& norm, const at::Tensor& change) {
    x = norm(x.add(model_.dropped(change)));
  };
  const auto& [own, cross, up, down, norm] = layers_[i];
  add(own.norm, own.output(batch.attend(i, /*last=*/false, heads(own.query(x)),
                                        projected(own, x))));
  if (cross) {
    add(cross->norm,
        cross->output(batch.attend_to_encoded(
            i, heads(cross->query(x)), std::bind_front(projected, *cross))));
  }
  add(norm, down(at::gelu(up(x))));
  return x;
}

}  // namespace ablate

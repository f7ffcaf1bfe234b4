#include "model_zoo/blocks/stack.h"

#include <ATen/ops/tensor.h>

namespace ablate {
namespace {

/// Layers that are recomputed each run a backward pass of their own, which must
/// stop at the encoder's states. A decoder's first input passes through this,
/// which hands on the sum of those gradients, once.
at::Tensor tied_to_encoder(const Model& model, const Batch& batch,
                           const at::Tensor& input) {
  if (!batch.encoded || !model.recomputes()) return input;
  const auto states = batch.encoded->states;
  const auto leaf = states.detach().requires_grad_(states.requires_grad());
  batch.encoded->states = leaf;
  return with_gradient(input.detach(), {input, states},
                       [leaf](const at::Tensor& grad_output) {
                         return std::vector{grad_output, leaf.grad()};
                       });
}

}  // namespace

at::Tensor Embeddings::operator()(const Model& model,
                                  const Batch& batch) const {
  auto x = model.look_up(tokens, batch.tokens);
  if (scale != 1) x = x.mul(scale);
  if (segments.defined()) {
    // A model with one segment reads both texts of a pair in it.
    x = x.add(batch.segments.defined()
                  ? model.look_up(segments, batch.segments.clamp_max(
                                                segments.size(0) - 1))
                  : segments[0].to(x.dtype()));
  }
  if (positions.defined()) {
    x = x.add(model.look_up(positions, batch.positions.add(first_position)));
  }
  x = normed(norm, x);
  return dropout ? model.dropped(x) : x;
}

Stack::Stack(const Model& model, StackParts parts)
    : model_(model), parts_(std::move(parts)) {
  for (const auto& layer : parts_.layers) {
    const auto& own = layer.attention.frequencies;
    if (own.empty() || frequencies_.contains(own)) continue;
    frequencies_[own] =
        at::tensor(own, at::kFloat).to(model.placement().device);
  }
}

at::Tensor Stack::operator()(const Batch& batch,
                             const LayerFunction& after_first) const {
  std::map<std::vector<float>, Rotation> rotations;
  for (const auto& [values, tensor] : frequencies_) {
    rotations.try_emplace(values, tensor, batch.positions,
                          model_.placement().type);
  }
  auto x = tied_to_encoder(model_, batch, parts_.embeddings(model_, batch));
  const auto& layers = parts_.layers;
  for (size_t i = 0; i < layers.size(); ++i) {
    LayerPass pass{Batch(batch), i,
                   i + 1 == layers.size() && batch.may_have_unwanted_rows()};
    if (const auto& own = layers[i].attention.frequencies; !own.empty()) {
      pass.frequencies = frequencies_.at(own);
      pass.rotation = rotations.at(own);
    }
    x = model_.through(
        i, layers.size(),
        std::bind_front(&Stack::through_layer, this, std::move(pass)), x);
    if (i == 0 && after_first) x = after_first(x);
  }
  x = normed(parts_.final_norm, x);
  return parts_.final_dropout ? model_.dropped(x) : x;
}

at::Tensor Stack::through_layer(const LayerPass& pass,
                                const at::Tensor& x) const {
  const auto& layer = parts_.layers[pass.layer];
  auto y = layer.attention(model_, pass, x);
  if (layer.cross_attention) y = (*layer.cross_attention)(model_, pass, y);
  return layer.feed_forward(model_, y);
}

}  // namespace ablate

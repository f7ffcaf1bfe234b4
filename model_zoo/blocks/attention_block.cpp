#include "model_zoo/blocks/attention_block.h"

#include <ATen/ops/cat.h>

namespace ablate {
namespace {

at::Tensor by_head(const at::Tensor& flat, std::int64_t head_size) {
  return flat.view({flat.size(0), -1, head_size});
}

struct AttentionInputs {
  at::Tensor queries;
  at::Tensor keys;
  at::Tensor values;
};

AttentionInputs attention_inputs(const SelfAttention& block,
                                 const LayerPass& pass, const at::Tensor& x) {
  const auto& inputs = block.projections.inputs;
  const auto heads = [&](const at::Tensor& flat) {
    return by_head(flat, block.head_size);
  };
  if (inputs.size() == 1) {
    const auto all = heads(Linear::all(x, inputs)[0]);
    const auto key_heads = (all.size(1) - block.heads) / 2;
    const auto parts =
        all.split_with_sizes({block.heads, key_heads, key_heads}, 1);
    return {pass.only_wanted ? pass.batch.wanted(parts[0]) : parts[0], parts[1],
            parts[2]};
  }
  std::vector of_all_rows{inputs[1], inputs[2]};
  if (!pass.only_wanted) of_all_rows.push_back(inputs[0]);
  auto parts = Linear::all(x, of_all_rows);
  if (pass.only_wanted) parts.push_back((*inputs[0])(pass.batch.wanted(x)));
  return {heads(parts[2]), heads(parts[0]), heads(parts[1])};
}

/// Queries or keys, normed and turned.
at::Tensor positioned(const SelfAttention& block, const Norm& norm,
                      const std::optional<Rotation>& rotation, at::Tensor x) {
  if (norm) x = norm(x.flatten(0, 1)).view(x.sizes());
  if (!rotation) return x;
  const auto turn = [&](const at::Tensor& part) {
    const auto turned = (*rotation)(part);
    return block.rotary_gain == 1 ? turned : turned.mul(block.rotary_gain);
  };
  const auto width = 2 * std::ssize(block.frequencies);
  if (width == block.head_size) return turn(x);
  const auto parts = x.split_with_sizes({width, block.head_size - width}, 2);
  return at::cat({turn(parts[0]), parts[1]}, 2);
}

}  // namespace

at::Tensor SelfAttention::operator()(const Model& model, const LayerPass& pass,
                                     const at::Tensor& x) const {
  const auto& batch = pass.batch;
  auto [queries, keys, values] =
      attention_inputs(*this, pass, normed(residual.input_norm, x));
  auto rotation = pass.rotation;
  keys = positioned(*this, key_norm, rotation, std::move(keys));
  if (rotation && pass.only_wanted) {
    rotation.emplace(pass.frequencies, batch.wanted(batch.positions),
                     queries.scalar_type());
  }
  queries = positioned(*this, query_norm, rotation, std::move(queries));
  auto own = options;
  own.dropout = model.attention_dropout();
  if (position_bias) own.bias = position_bias();
  const auto attended =
      batch.attend(pass.layer, pass.only_wanted, queries, {keys, values}, own);
  return residual.sum(model, pass.only_wanted ? batch.wanted(x) : x,
                      (*projections.output)(attended));
}

at::Tensor CrossAttention::operator()(const Model& model, const LayerPass& pass,
                                      const at::Tensor& x) const {
  const auto& inputs = projections.inputs;
  const auto keys_and_values = [&](const at::Tensor& states) {
    auto parts = Linear::all(states, {inputs.begin() + 1, inputs.end()});
    if (parts.size() == 1) parts = parts[0].chunk(2, 1);
    return KeysAndValues{by_head(parts[0], head_size),
                         by_head(parts[1], head_size)};
  };
  const auto queries =
      by_head((*inputs[0])(normed(residual.input_norm, x)), head_size);
  auto own = options;
  own.dropout = model.attention_dropout();
  return residual.sum(model, x,
                      (*projections.output)(pass.batch.attend_to_encoded(
                          pass.layer, queries, keys_and_values, own)));
}

}  // namespace ablate

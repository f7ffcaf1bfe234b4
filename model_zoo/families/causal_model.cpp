#include "model_zoo/families/causal_model.h"

#include <ATen/core/grad_mode.h>

#include "model_zoo/layers/cross_entropy.h"
#include "model_zoo/layers/products.h"

namespace ablate {

at::Tensor CausalModel::logits(const Batch& batch) const {
  return project(final_states(batch), head_).to(at::kFloat);
}

at::Tensor CausalModel::logits(std::span<const Sequence> sequences) const {
  return project(final_states_of(sequences), head_).to(at::kFloat);
}

at::Tensor CausalModel::loss(std::span<const Sequence> sequences,
                             const Tokens& labels) const {
  return head_cross_entropy(final_states_of(sequences), head_,
                            index_tensor(labels, placement().device));
}

at::Tensor CausalModel::through(const LayerFunction& layer,
                                const at::Tensor& x) const {
  return recomputes_ && at::GradMode::is_enabled() ? recomputed(layer, x)
                                                   : layer(x);
}

at::Tensor CausalModel::final_states_of(
    std::span<const Sequence> sequences) const {
  const auto [batch, given_order] = pack(sequences, placement().device);
  return final_states(batch).index_select(0, given_order);
}

}  // namespace ablate

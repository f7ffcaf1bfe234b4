#pragma once

#include <deque>
#include <span>

#include "model_zoo/layers/gradient.h"
#include "model_zoo/layers/linear.h"
#include "model_zoo/layers/prefix_tree.h"
#include "model_zoo/weights/weights.h"

namespace ablate {

/// A decoder-only language model. Its weights start frozen.
class CausalModel {
 public:
  explicit CausalModel(Weights weights) : weights_(std::move(weights)) {}
  CausalModel(const CausalModel&) = delete;
  CausalModel& operator=(const CausalModel&) = delete;
  virtual ~CausalModel() = default;

  /// fp32 [wanted rows, vocabulary].
  at::Tensor logits(const Batch& batch) const;

  /// fp32 logits at each sequence's wanted positions, one after another.
  at::Tensor logits(std::span<const Sequence> sequences) const;

  /// The summed cross-entropy of those logits.
  at::Tensor loss(std::span<const Sequence> sequences,
                  const Tokens& labels) const;

  /// Gradient checkpointing: the backward pass computes each layer again.
  void recompute_layers() { recomputes_ = true; }

  /// Every projection but the head.
  std::deque<Linear>& linears() { return linears_; }
  Weights& weights() { return weights_; }
  const Placement& placement() const { return weights_.placement(); }

 protected:
  /// [wanted rows, hidden], ready for the head.
  virtual at::Tensor final_states(const Batch& batch) const = 0;

  /// layer(x), where `layer` may be kept for the backward pass.
  at::Tensor through(const LayerFunction& layer, const at::Tensor& x) const;

  /// Rows of an embedding, in the type of activations.
  at::Tensor look_up(const at::Tensor& table, const at::Tensor& rows) const {
    return table.index_select(0, rows).to(placement().type);
  }

  /// The reference lasts as long as the model.
  const Linear& add_linear(Linear linear) {
    return linears_.emplace_back(std::move(linear));
  }

  void set_head(at::Tensor head) { head_ = std::move(head); }

 private:
  at::Tensor final_states_of(std::span<const Sequence> sequences) const;

  Weights weights_;
  std::deque<Linear> linears_;
  at::Tensor head_;  // [vocabulary, hidden]
  bool recomputes_ = false;
};

}  // namespace ablate

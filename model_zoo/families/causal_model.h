#pragma once

#include <deque>
#include <span>

#include "model_zoo/layers/linear.h"
#include "model_zoo/layers/prefix_tree.h"
#include "model_zoo/weights/precision.h"

namespace ablate {

/// A decoder-only language model with frozen weights.
class CausalModel {
 public:
  explicit CausalModel(const Placement& placement) : placement_(placement) {}
  CausalModel(const CausalModel&) = delete;
  CausalModel& operator=(const CausalModel&) = delete;
  virtual ~CausalModel() = default;

  /// fp32 [wanted rows, vocabulary].
  at::Tensor logits(Batch& batch) const {
    return frozen_product(final_states(batch), head_).to(at::kFloat);
  }

  /// fp32 logits at each sequence's wanted positions, one after another.
  at::Tensor logits(std::span<const Sequence> sequences) const {
    PrefixTree tree(sequences, placement_.device);
    return tree.in_given_order(logits(tree));
  }

  /// Every projection but the head.
  std::deque<Linear>& linears() { return linears_; }
  const Placement& placement() const { return placement_; }

 protected:
  /// [wanted rows, hidden], ready for the head.
  virtual at::Tensor final_states(Batch& batch) const = 0;

  /// The reference lasts as long as the model.
  const Linear& add_linear(std::string name, at::Tensor weight,
                           at::Tensor bias) {
    return linears_.emplace_back(std::move(name), std::move(weight),
                                 std::move(bias));
  }

  void set_head(at::Tensor head) { head_ = std::move(head); }

 private:
  Placement placement_;
  std::deque<Linear> linears_;
  at::Tensor head_;  // [vocabulary, hidden]
};

}  // namespace ablate

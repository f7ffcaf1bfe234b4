#pragma once

#include <ATen/core/Tensor.h>

namespace ablate {

/// What turns states into logits.
struct Head {
  at::Tensor weight;    // [vocabulary, hidden]
  at::Tensor bias;      // May be undefined.
  double soft_cap = 0;  // If set, a logit becomes cap·tanh(logit/cap).

  /// In fp32.
  at::Tensor logits(const at::Tensor& states) const;
};

/// How many rows of logits exist at once. A head that is trained gets a whole
/// gradient from each chunk, so it takes larger ones.
constexpr std::int64_t logit_rows_at_once(bool trained) {
  return trained ? 512 : 128;
}

/// The summed cross-entropy of the head's logits, with label smoothing. They
/// are the largest tensors of a step, so only a few rows of them ever exist.
at::Tensor head_cross_entropy(const at::Tensor& states, const Head& head,
                              const at::Tensor& labels, double smoothing = 0);

}  // namespace ablate

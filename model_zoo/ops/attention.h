#pragma once

#include <memory>

#include "model_zoo/ops/attention_mask.h"
#include "model_zoo/ops/device.h"

namespace ablate {

/// A form of attention that lacks one of these leaves the call to one that has
/// it. They act on a score in the order that they are listed.
struct AttentionOptions {
  std::optional<double> scale;  // 1/√(head size) unless given.
  double soft_cap = 0;          // If set, a score becomes cap·tanh(score/cap).

  /// If defined, fp32 [query heads, 2·reach + 1]: what is added to a score by
  /// the query's position less the key's, from -reach to reach. Greater
  /// distances take the nearest entry.
  at::Tensor bias;

  /// A query sees only the keys that are fewer than this many positions away:
  /// behind it, or in a bidirectional mask to either side.
  std::int64_t window = kNoWindow;

  double dropout = 0;  // Of the weights, after the softmax.

  double scale_for(std::int64_t head_size) const;

  /// [query heads, the shape of `distances`...]
  at::Tensor bias_at(const at::Tensor& distances) const;
};

/// Attention over [rows, heads, head size], in which groups of query heads may
/// share a key head. Gives [queries, heads × head size].
at::Tensor attention(const at::Tensor& queries, const at::Tensor& keys,
                     const at::Tensor& values,
                     const std::shared_ptr<const AttentionMask>& attention_mask,
                     const AttentionOptions& options = {});

/// The type in which attention reads keys and values like `x`. A cache in any
/// other would be converted at every step.
at::ScalarType attention_type(const at::Tensor& x);

/// Whether a cache is read in place only if each sequence's rows are
/// consecutive.
bool attention_wants_consecutive_rows(at::Device device);

}  // namespace ablate

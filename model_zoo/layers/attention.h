#pragma once

#include <ATen/core/Tensor.h>

#include <limits>
#include <map>
#include <memory>
#include <vector>

#include "model_zoo/kernels/kernels.h"

namespace ablate {

using kernels::KeySpan;

constexpr std::int64_t kNoWindow = std::numeric_limits<std::int32_t>::max();

/// Which keys each row of queries sees.
class Sight {
 public:
  /// Consecutive queries of one sequence.
  struct Group {
    std::int64_t first_query = 0;
    std::vector<std::int64_t> positions;  // Of the last key each sees; sorted.
    std::vector<KeySpan> keys;  // From position 0 to at least the last query's.
  };

  /// The next queries. Adding none has no effect.
  void add(std::vector<std::int64_t> positions, std::vector<KeySpan> keys);

  /// The next queries, each of which sees all of `keys`.
  void add_unmasked(size_t queries, KeySpan keys) {
    add(std::vector(queries, keys.count - 1), {keys});
  }

  const std::vector<Group>& groups() const { return groups_; }

  /// The same as tensors, for libtorch's own attention.
  struct Masks {
    at::Tensor key_rows;  // Of each group in turn.
    std::vector<std::int64_t> key_counts;
    std::vector<std::int64_t> query_counts;
    std::vector<bool> causal;
    std::vector<std::optional<at::Tensor>> visible;  // None if it is plain.
  };
  const Masks& masks(std::int64_t window, at::Device device) const;

 private:
  std::vector<Group> groups_;
  std::int64_t queries_ = 0;
  mutable std::map<std::int64_t, Masks> masks_;  // Layers share them.
};

/// Attention over [rows, heads, head size], in which a query sees at
/// most the last `window` keys, and groups of query heads may share a key head.
/// Gives [queries, heads × head size].
at::Tensor attention(const at::Tensor& queries, const at::Tensor& keys,
                     const at::Tensor& values,
                     const std::shared_ptr<const Sight>& sight,
                     std::int64_t window);

at::Tensor index_tensor(at::IntArrayRef values, at::Device device);

}  // namespace ablate

#pragma once

#include <ATen/core/Tensor.h>

#include <limits>
#include <map>
#include <vector>

#include "model_zoo/kernels/kernels.h"
#include "model_zoo/ops/gather.h"

namespace ablate {

using kernels::KeySpan;

constexpr std::int64_t kNoWindow = std::numeric_limits<std::int32_t>::max();

/// Which keys each row of queries sees.
class AttentionMask {
 public:
  /// Consecutive queries of one sequence.
  struct Group {
    std::int64_t first_query = 0;
    std::vector<std::int64_t> positions;  // Of the queries; sorted.
    std::vector<KeySpan> keys;  // From position 0 to at least the last query's.
    /// Otherwise a query sees no key after its own position.
    bool bidirectional = false;

    std::int64_t key_count() const { return positions.back() + 1; }

    /// The most keys that a query sees after its own position.
    std::int64_t ahead(std::int64_t window) const {
      return bidirectional ? window - 1 : 0;
    }
  };

  /// The next queries, which are causal. Adding none has no effect.
  void add(std::vector<std::int64_t> positions, std::vector<KeySpan> keys);

  /// The next queries, each of which sees all of `keys`, as if it were the
  /// last.
  void add_unmasked(size_t queries, KeySpan keys) {
    add(std::vector(queries, keys.count - 1), {keys});
  }

  /// A query for each of these keys, as in an encoder. A mask has only such
  /// groups, or none.
  void add_bidirectional(KeySpan keys);

  const std::vector<Group>& groups() const { return groups_; }
  bool is_bidirectional() const { return groups_.front().bidirectional; }

  /// Of any one group.
  std::int64_t most_queries() const { return most_queries_; }
  std::int64_t most_keys() const { return most_keys_; }

  /// For libtorch's own attention.
  struct Dense {
    bool causal = false;
    /// [groups, 1, queries, keys]. None if `causal` says it all.
    std::optional<at::Tensor> visible;
    /// With `visible`, [groups or 1, queries, keys]: the query's position less
    /// the key's.
    at::Tensor distances;
  };

  /// The groups one by one.
  struct Masks {
    at::Tensor key_rows;  // Of each group in turn.
    std::vector<std::int64_t> key_counts;
    std::vector<std::int64_t> query_counts;
    std::vector<Dense> groups;
  };
  /// If it is `spelled_out`, every group has `visible`.
  const Masks& masks(std::int64_t window, bool spelled_out,
                     at::Device device) const;

  /// The groups as one batch. Each repeats its last query and key to fill it.
  struct Padded {
    at::Tensor query_rows;
    at::Tensor key_rows;
    at::Tensor real_rows;  // Among the padded queries.
    Dense all;
  };
  const Padded& padded(std::int64_t window, at::Device device) const;

  /// How many times as many scores that batch has as the groups do.
  double padding_factor() const;

  /// The same as runs of queries, for one variable-length call on a GPU. A
  /// run's last query is at the position of its last key.
  struct Segments {
    at::Tensor query_starts;  // int32, with the end of the last.
    at::Tensor key_starts;    // The same.
    /// Set if keys are read where they lie, with gaps between the segments.
    std::optional<at::Tensor> key_counts;
    /// Set if keys must first be gathered.
    std::optional<RowGather> gather;
    std::int64_t most_queries = 0;
    std::int64_t most_keys = 0;
    bool causal = false;
    std::optional<std::int64_t> window;  // Unless it hides nothing.
  };
  /// The backward passes take no `key_counts`, so `trained` rules them out.
  const Segments& segments(std::int64_t window, const at::Tensor& keys,
                           bool trained) const;

 private:
  std::vector<Group> groups_;
  std::int64_t queries_ = 0;
  std::int64_t most_queries_ = 0;
  std::int64_t most_keys_ = 0;
  // Layers share these.
  mutable std::map<std::pair<std::int64_t, bool>, Masks> masks_;
  mutable std::map<std::int64_t, Padded> padded_;
  mutable std::map<std::pair<std::int64_t, bool>, Segments> segments_;
};

}  // namespace ablate

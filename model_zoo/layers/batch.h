#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "model_zoo/layers/attention.h"

namespace ablate {

/// Tokens as rows, with no padding, and the way that they attend to each other.
/// A model needs nothing else, whether it trains, reads a prompt or decodes.
/// Copies are cheap.
struct Batch {
  using KeysAndValues = std::pair<at::Tensor, at::Tensor>;

  at::Tensor tokens;       // [rows]
  at::Tensor positions;    // [rows]
  at::Tensor wanted_rows;  // Those whose output is wanted.
  std::shared_ptr<const Sight> sight_of_all;
  std::shared_ptr<const Sight> sight_of_wanted;

  /// In decoding, stores a layer's new keys and values, and gives all there
  /// are.
  std::function<KeysAndValues(size_t layer, const KeysAndValues&)> remember;

  /// Of the other rows, the last layer needs only keys and values.
  at::Tensor wanted(const at::Tensor& x) const {
    return x.index_select(0, wanted_rows);
  }

  /// In the last layer, the queries and the result have only the wanted rows.
  at::Tensor attend(size_t layer, bool last, const at::Tensor& queries,
                    const KeysAndValues& own,
                    std::int64_t window = kNoWindow) const {
    const auto [keys, values] = remember ? remember(layer, own) : own;
    return attention(queries, keys, values,
                     last ? sight_of_wanted : sight_of_all, window);
  }
};

}  // namespace ablate

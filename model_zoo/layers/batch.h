#pragma once

#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "model_zoo/ops/attention.h"
#include "model_zoo/tokenizer/tokenizer.h"

namespace ablate {

using KeysAndValues = std::pair<at::Tensor, at::Tensor>;

/// What an encoder made of some texts, for a decoder to attend to.
struct Encoded {
  at::Tensor states;                     // [rows, hidden]
  std::vector<KeySpan> rows;             // Of each text.
  std::vector<KeysAndValues> projected;  // By layer; kept only in decoding.
};

/// Tokens as rows, with no padding, and the way that they attend to each other.
/// A model needs nothing else, whether it trains, reads a prompt or decodes.
/// Copies are cheap.
struct Batch {
  at::Tensor tokens;       // [rows]
  at::Tensor positions;    // [rows]
  at::Tensor wanted_rows;  // Those whose output is wanted.
  std::shared_ptr<const AttentionMask> mask_of_all;
  std::shared_ptr<const AttentionMask> mask_of_wanted;

  /// In decoding, stores a layer's new keys and values, and gives all there
  /// are.
  std::function<KeysAndValues(size_t layer, const KeysAndValues&)> remember;

  /// Set for a model with an encoder. Every row is then wanted.
  std::shared_ptr<Encoded> encoded;
  std::shared_ptr<const AttentionMask> cross_attention_mask;

  /// [rows], for BERT: which text of a pair each is in. Undefined for the
  /// first.
  at::Tensor segments;

  /// Of the other rows, the last layer needs only keys and values.
  at::Tensor wanted(const at::Tensor& x) const {
    return x.index_select(0, wanted_rows);
  }

  /// False if every row is wanted by the way that it was made.
  bool may_have_unwanted_rows() const { return mask_of_wanted != mask_of_all; }

  /// If `only_wanted`, the queries and the result have only the wanted rows.
  at::Tensor attend(size_t layer, bool only_wanted, const at::Tensor& queries,
                    const KeysAndValues& own,
                    const AttentionOptions& options) const {
    const auto [keys, values] = remember ? remember(layer, own) : own;
    return attention(queries, keys, values,
                     only_wanted ? mask_of_wanted : mask_of_all, options);
  }

  /// `project` gives a layer's keys and values for the encoder's states.
  at::Tensor attend_to_encoded(
      size_t layer, const at::Tensor& queries,
      const std::function<KeysAndValues(const at::Tensor&)>& project,
      const AttentionOptions& options) const;
};

/// Sequences that share nothing, with every row wanted. In each, a token sees
/// those before it if it is `causal`, and otherwise all.
Batch side_by_side(std::span<const std::span<const Token>> sequences,
                   bool causal, at::Device device);

}  // namespace ablate

#pragma once

#include "model_zoo/blocks/model.h"

namespace ablate {

/// Marks a place in a row's words that is only padding.
constexpr std::int64_t kNoWord = -1;

/// LEBERT's way into an encoder: each token attends to the words that cover it.
/// The names of its parameters start with "lexicon.".
class LexiconAdapter {
 public:
  static constexpr auto kTableName = "lexicon.words.weight";

  /// `vectors` is [words, width].
  LexiconAdapter(Model& model, const at::Tensor& vectors);

  /// For inference: words that training did not meet follow the others.
  void add_words(const at::Tensor& vectors);

  /// `words` is [rows, the most words of a row], with kNoWord for padding.
  at::Tensor operator()(const at::Tensor& states,
                        const at::Tensor& words) const;

 private:
  const Model& model_;
  at::Tensor table_;
  Linear in_;
  Linear out_;
  Linear attention_;
  LayerNorm norm_;
};

}  // namespace ablate

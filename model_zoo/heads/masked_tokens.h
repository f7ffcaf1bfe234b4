#pragma once

#include <span>

#include "model_zoo/heads/transform.h"

namespace ablate {

/// The head for masked tokens, on any model's encoder. It starts from the
/// checkpoint's own, if that has one, and its output is tied to the embeddings.
class MaskedTokenHead {
 public:
  explicit MaskedTokenHead(Model& model);

  /// The summed cross-entropy of `labels` at `rows`, which count through all of
  /// the texts.
  at::Tensor loss(std::span<const std::span<const Token>> texts,
                  const std::vector<std::int64_t>& rows,
                  const Tokens& labels) const;

 private:
  const Encoder& encoder_;
  HeadTransform transform_;
  Head head_;
};

}  // namespace ablate

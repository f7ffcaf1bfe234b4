#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

namespace ablate {

using Tags = std::vector<std::int64_t>;

/// A linear-chain CRF over the paths that a tag scheme allows.
class Crf {
 public:
  /// Both are [tags + 1, tags + 1], from row to column. The last of each stands
  /// for the start and the end of a sentence.
  Crf(at::Tensor transitions, const at::Tensor& allowed);

  /// The summed negative log-likelihood of the paths, which must be allowed.
  /// `emissions` is fp32 [units of all sentences, tags].
  at::Tensor loss(const at::Tensor& emissions,
                  std::span<const Tags> paths) const;

  /// Viterbi, for one sentence.
  Tags best_path(const at::Tensor& emissions) const;

 private:
  at::Tensor transitions_;
  at::Tensor forbidden_;
};

}  // namespace ablate

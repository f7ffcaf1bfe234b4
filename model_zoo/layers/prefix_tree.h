#pragma once

#include <span>
#include <vector>

#include "model_zoo/layers/batch.h"
#include "model_zoo/tokenizer/tokenizer.h"

namespace ablate {

struct Sequence {
  std::span<const Token> tokens;
  size_t first_wanted = 0;  // Output is wanted from this position to the end.
};

/// Causal sequences, packed so that a prefix that several of them have is
/// computed once, forward and backward: a system prompt, or a document that is
/// asked several questions.
class PrefixTree : public Batch {
 public:
  PrefixTree(std::span<const Sequence> sequences, at::Device device);

  at::Tensor wanted(const at::Tensor& x) const override;
  at::Tensor attend(size_t layer, bool last, const at::Tensor& queries,
                    const at::Tensor& keys, const at::Tensor& values) override;

  /// Rearranges the wanted rows to follow the sequences as they were given.
  at::Tensor in_given_order(const at::Tensor& wanted_rows) const;

  /// The row of each of a sequence's tokens.
  const std::vector<std::int64_t>& rows_of(size_t sequence) const {
    return rows_[sequence];
  }

 private:
  /// Consecutive rows that the same sequences pass through.
  struct Branch {
    std::vector<size_t> path;  // The branches from the root to this one.
    std::int64_t first_row = 0;
    std::int64_t first_position = 0;
  };

  /// How many of one kind of query each branch has, and what they see.
  struct Queries {
    std::vector<std::int64_t> counts;
    std::vector<at::Tensor> visible;
  };

  void grow(std::span<const Sequence> sequences, std::span<const size_t> sorted,
            size_t depth, std::vector<size_t> path);
  Queries describe_queries(std::span<const std::int64_t> sorted_rows,
                           at::Device device) const;

  std::vector<Branch> branches_;
  std::vector<std::int64_t> lengths_;
  std::vector<std::vector<std::int64_t>> rows_;
  std::vector<std::int64_t> row_tokens_;
  std::vector<std::int64_t> row_positions_;
  Queries all_queries_;
  Queries wanted_queries_;
  at::Tensor wanted_rows_;
  at::Tensor given_order_;
};

}  // namespace ablate

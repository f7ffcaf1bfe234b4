#pragma once

#include <span>

#include "model_zoo/layers/batch.h"
#include "model_zoo/tokenizer/tokenizer.h"

namespace ablate {

struct Sequence {
  std::span<const Token> tokens;
  size_t first_wanted = 0;  // Output is wanted from this position to the end.
  std::span<const Token> source;  // What an encoder reads, if there is one.
};

struct PackedSequences {
  Batch batch;

  /// Rearranges the wanted rows to follow the sequences as they were given.
  at::Tensor given_order;
};

/// Packs causal sequences as a tree, so that a prefix that several of them have
/// is computed once, forward and backward: a system prompt, or a document that
/// is asked several questions.
PackedSequences pack(std::span<const Sequence> sequences, at::Device device);

}  // namespace ablate

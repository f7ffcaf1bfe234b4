#pragma once

#include <optional>

#include "model_zoo/heads/crf.h"
#include "model_zoo/heads/lexicon_adapter.h"
#include "model_zoo/heads/transform.h"
#include "model_zoo/tokenizer/tokenizer.h"

namespace ablate {

/// A sentence of characters or words, which are its units. The encoder reads a
/// long one in windows that overlap, and the head sees it whole.
struct TaggerInput {
  std::vector<Tokens> windows;
  /// For each unit, the row that stands for it, among those of all windows.
  std::vector<std::int64_t> rows;
  /// With a lexicon, as many for each row of the windows.
  std::vector<std::int64_t> words;
};

struct TaggerDesign {
  std::int64_t tags = 0;
  at::Tensor allowed;       // As in Crf; undefined for a softmax head.
  at::Tensor word_vectors;  // Undefined without a lexicon.
};

/// An encoder with a head that gives each unit a tag. The names of the head's
/// parameters start with "classifier." and "crf.".
class Tagger {
 public:
  using Inputs = std::span<const TaggerInput* const>;

  Tagger(std::unique_ptr<Model> encoder, const TaggerDesign& design);

  Model& model() { return *model_; }
  LexiconAdapter& lexicon() { return lexicon_.value(); }

  /// fp32 [units of all sentences, tags].
  at::Tensor emissions(Inputs inputs) const;

  /// The summed negative log-likelihood.
  at::Tensor loss(Inputs inputs, std::span<const Tags> tags) const;

  /// Throws Diverged.
  std::vector<Tags> best_tags(Inputs inputs) const;

 private:
  std::unique_ptr<Model> model_;
  Linear classifier_;
  std::optional<HeadTransform> transform_;
  std::optional<LexiconAdapter> lexicon_;
  std::optional<Crf> crf_;
};

}  // namespace ablate

#pragma once

#include <unordered_map>

#include "model_zoo/heads/tagger.h"
#include "model_zoo/tokenizer/special_tokens.h"
#include "runners/tasks/tagging/readers/sentences.h"

namespace ablate {

/// Turns sentences into windows of tokens. A unit's first token stands for it.
class Windowing {
 public:
  Windowing(const std::filesystem::path& model_folder, size_t max_length);

  /// `words` has the same number of ids for each unit, or none at all.
  TaggerInput input_for(const Sentence& sentence,
                        std::span<const std::int64_t> words = {});

  /// At least one, and few enough for any window.
  const Tokens& tokens_of(std::string_view unit);

 private:
  Tokenizer tokenizer_;
  SpecialTokens special_;
  size_t room_;  // Between those at a window's two ends.
  std::unordered_map<std::string, Tokens> known_;
};

}  // namespace ablate

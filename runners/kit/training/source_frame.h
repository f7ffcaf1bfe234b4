#pragma once

#include "model_zoo/families/family.h"

namespace ablate {

/// Empty if config.json has none, or one outside the vocabulary, as Chinese
/// GPT-2s do.
std::optional<Token> configured_token(const ModelParts& parts, const char* key);

/// The tokens around the text that an encoder reads, and those that its decoder
/// starts with.
struct SourceFrame {
  /// `reader` is the encoder's tokenizer, and `end` ends what the decoder
  /// writes.
  SourceFrame(const ModelParts& parts, const Tokenizer& reader, Token end);

  /// Changes generation_config.json for the decoder to start so.
  void add_to_generation(Json& config) const;

  std::optional<Token> opening;
  Token closing = 0;
  Tokens start;
};

}  // namespace ablate

#pragma once

#include <optional>

#include "model_zoo/tokenizer/tokenizer.h"

namespace ablate {

/// The tokens that a checkpoint's tokenizer keeps for a purpose.
struct SpecialTokens {
  /// `tokenizer` is that of the folder.
  SpecialTokens(const std::filesystem::path& folder,
                const Tokenizer& tokenizer);

  // What an encoder reads before and after a text.
  std::optional<Token> opening;
  std::optional<Token> closing;

  std::optional<Token> unknown;
  std::optional<Token> mask;
};

}  // namespace ablate

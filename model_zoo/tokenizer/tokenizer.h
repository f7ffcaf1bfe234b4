#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/json.h"

namespace ablate {

using Token = std::int64_t;
using Tokens = std::vector<Token>;

class LoadedTokenizer;

/// From now on, a tokenizer outlasts its Tokenizer, and remembers the tokens of
/// texts. So a process's later jobs neither load it nor tokenize again. Only
/// one thread may then use tokenizers.
void keep_tokenizers_resident();

/// A checkpoint's tokenizer, run by Hugging Face's own library.
/// Not for use by several threads at once.
class Tokenizer {
 public:
  explicit Tokenizer(const std::filesystem::path& model_folder);

  /// For a user's text: "</s>" in it is four characters, not a special token.
  Tokens encode_text(std::string_view text) const;

  /// For a template's output, which spells out its special tokens.
  Tokens encode_markup(std::string_view markup) const;

  /// The special tokens that the tokenizer would put around a text.
  Tokens added_tokens() const;

  /// The first of these spellings that is a special token.
  std::optional<Token> special_token(
      const std::vector<std::string>& spellings) const;

  /// Leaves special tokens out.
  std::string decode(std::span<const Token> tokens) const;

  /// Spells special tokens out.
  std::string decode_markup(std::span<const Token> tokens) const;

 private:
  std::string decode(std::span<const Token> tokens, bool keep_special) const;
  Tokens encode(std::string_view text, bool parse_special,
                bool add_special) const;

  std::shared_ptr<LoadedTokenizer> loaded_;
};

/// By Snowball's English stemmer, for a word in lower case.
std::string english_stem(std::string_view word);

/// Renders Jinja as transformers does. Throws InputError with the cause.
std::string render_template(std::string_view source, const Json& variables);

}  // namespace ablate

#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "model_zoo/tokenizer/chat_template.h"

namespace ablate {

/// One question and its answer, as a checkpoint's chat template frames them.
/// A model without a template gets a plain one. The template is rendered once,
/// and never sees a user's text.
class Chat {
 public:
  explicit Chat(const std::filesystem::path& model_folder);

  /// All that comes before the answer, in training and in inference alike.
  Tokens prompt(std::string_view user_turn) const;

  /// The answer and the token that ends it.
  Tokens answer(std::string_view text) const;

  const std::set<Token>& stop_tokens() const { return template_.stop_tokens(); }
  const ChatTemplate& chat_template() const { return template_; }
  const Tokenizer& tokenizer() const { return template_.tokenizer(); }

 private:
  ChatTemplate template_;
  std::string before_user_;
  std::string after_user_;
};

}  // namespace ablate

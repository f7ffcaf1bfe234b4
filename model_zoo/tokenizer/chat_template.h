#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "model_zoo/tokenizer/tokenizer.h"

namespace ablate {

/// The Jinja source that a checkpoint comes with, if it has any.
std::optional<std::string> own_chat_template(
    const std::filesystem::path& model_folder);

struct ChatMessage {
  std::string_view role;
  std::string_view content;
};

/// A conversation that ends with an assistant's turn.
struct AnsweredChat {
  Tokens tokens;
  size_t prompt_length = 0;
};

/// Turns conversations into tokens, as transformers' apply_chat_template does,
/// except that a special token spelled out in a message stays ordinary text.
/// Everything here throws InputError if the template fails.
class ChatTemplate {
 public:
  /// A template writes the start token if it wants one. One that is `generic`
  /// cannot know, and gets it where the tokenizer would add it.
  ChatTemplate(const std::filesystem::path& model_folder, std::string source,
               bool generic = false);

  /// All that the model reads before its next turn.
  Tokens prompt(std::span<const ChatMessage> history) const;

  /// That prompt, and then the turn with all that the template closes it with.
  /// It always has a stop token.
  AnsweredChat answered(std::span<const ChatMessage> history,
                        std::string_view answer) const;

  /// What the template writes before and after a user's only message.
  std::pair<std::string, std::string> around_question() const;

  /// The token that ends an answer.
  Token end_token() const { return end_token_; }
  const std::set<Token>& stop_tokens() const { return stop_tokens_; }
  const Tokenizer& tokenizer() const { return tokenizer_; }
  /// Whether it could have the model reason before it answers, and is told not
  /// to.
  bool turns_reasoning_off() const {
    return source_.find("enable_thinking") != std::string::npos;
  }

  const std::string& source() const { return source_; }

 private:
  /// The texts that a rendering has a mark in place of.
  using HiddenTexts = std::vector<std::string_view>;

  std::string render(Json messages, bool add_generation_prompt) const;
  Json message_for(ChatMessage message, HiddenTexts& hidden) const;
  std::string prompt_markup(std::span<const ChatMessage> history,
                            HiddenTexts& hidden) const;
  Tokens encode(std::string_view markup, const HiddenTexts& hidden) const;

  Tokenizer tokenizer_;
  std::string source_;
  Json variables_;
  std::string question_;     // The prompt for a stand-in question.
  std::string missing_end_;  // The end token, if the template writes none.
  Token end_token_ = 0;
  std::set<Token> stop_tokens_;
};

}  // namespace ablate

#pragma once

#include "model_zoo/tokenizer/chat_template.h"
#include "runners/kit/training/answer_loss.h"
#include "runners/kit/training/source_frame.h"
#include "runners/tasks/instruction/instruction.h"

namespace ablate {

/// Turns conversations into tokens. A model with an encoder reads the prompt
/// there, and its decoder has only the answer. Errors are SettingErrors.
class Prompter {
 public:
  /// The turns of `shots` come before those of every conversation.
  Prompter(const std::filesystem::path& model_folder,
           InstructionSettings settings, std::vector<Message> shots = {});

  // These three set `cut` if the conversation does not fit, or refuse it.

  /// Each answer after its own prompt, within max_length. They are packed as a
  /// tree, so what they share is computed once. Empty if it is dropped.
  AnswerLoss::Item for_training(const Conversation& conversation,
                                bool& cut) const;

  /// With `answer` as the turn at `place`, within the model's positions.
  AnsweredPrompt for_scoring(const Conversation& conversation, size_t place,
                             std::string_view answer, bool& cut) const;

  /// What comes before that turn, leaving room for max_new_tokens.
  AnsweredPrompt for_writing(const Conversation& conversation, size_t place,
                             bool& cut) const;

  const ChatTemplate& chat() const { return chat_; }

  /// The chat template, made to write the frame too: transformers adds no
  /// special token to what a template writes.
  std::string exported_template() const;

  /// Empty for a decoder alone.
  const std::optional<SourceFrame>& frame() const { return frame_; }

 private:
  template <typename Encode>
  auto encoded(const Conversation& conversation, size_t place,
               const Encode& encode) const;
  AnsweredChat answered(const Conversation& conversation, size_t place,
                        std::string_view answer) const;
  AnsweredPrompt framed(std::span<const Token> tokens,
                        size_t prompt_length) const;
  size_t excess(const Conversation& conversation, size_t length, size_t most,
                std::string_view limit) const;

  InstructionSettings settings_;
  std::vector<Message> shots_;
  ChatTemplate chat_;
  std::optional<SourceFrame> frame_;
  size_t positions_;
};

}  // namespace ablate

#pragma once

// How turns become tokens. An encoder reads "<s> turn </s> turn </s>", and its
// decoder writes "reply </s>". A decoder alone reads and writes as DialoGPT
// does, with its end token after every turn.

#include "model_zoo/decoding/beam.h"
#include "model_zoo/families/family.h"
#include "runners/kit/training/answer_loss.h"
#include "runners/kit/training/source_frame.h"
#include "runners/tasks/dialogue/readers/dialogues.h"

namespace ablate {

struct FramedHistory {
  Tokens tokens;
  bool truncated = false;  // Its beginning was cut off.
};

/// The longest history that leaves the model room to reply.
std::int64_t longest_history(const ModelParts& parts);

/// Of the encoder's tokenizer.
std::optional<Token> mask_token_of(const ModelParts& parts);

struct FramedReply {
  AnsweredPrompt whole;
  bool truncated = false;  // The history or the reply was cut.
};

class Framing {
 public:
  Framing(const ModelParts& parts, size_t max_length);

  /// For the encoder if the model has one, and otherwise for the decoder.
  FramedHistory history(std::span<const Turn> turns) const;
  bool is_frame(Token token) const {
    return token == opening_ || token == closing_;
  }

  /// With the reply and its end token.
  FramedReply framed(std::span<const Turn> turns, std::string_view reply) const;

  std::string text_of(const Tokens& reply) const;
  const Tokenizer& tokenizer() const { return tokenizer_; }
  Token end_token() const { return end_; }
  size_t longest_reply() const { return longest_reply_; }

  /// Empty for a decoder alone.
  const std::optional<SourceFrame>& frame() const { return frame_; }

 private:
  Tokenizer history_tokenizer_;
  size_t max_length_;
  std::optional<Token> opening_;  // Before a history.
  Token closing_ = 0;             // After each of its turns.
  Tokenizer tokenizer_;
  Token end_;
  std::optional<SourceFrame> frame_;
  size_t longest_reply_ = 0;
};

}  // namespace ablate

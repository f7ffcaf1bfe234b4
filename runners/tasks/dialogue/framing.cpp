#include "runners/tasks/dialogue/framing.h"

#include "common/errors.h"
#include "common/text.h"
#include "model_zoo/tokenizer/special_tokens.h"

namespace ablate {
namespace {

Token end_token_of(const ModelParts& parts, const Tokenizer& tokenizer) {
  auto end = configured_token(parts, "eos_token_id");
  if (!end) end = tokenizer.special_token({"</s>", "[SEP]"});
  if (!end) {
    throw InputError("no token ends a reply; set eos_token_id in config.json");
  }
  return *end;
}

}  // namespace

FramedHistory Framing::history(std::span<const Turn> turns) const {
  const size_t room = max_length_ - (opening_ ? 1 : 0);
  Tokens backwards;
  for (size_t i = turns.size(); i-- > 0 && backwards.size() <= room;) {
    const auto turn = history_tokenizer_.encode_text(turns[i].text);
    backwards.push_back(closing_);
    backwards.insert(backwards.end(), turn.rbegin(), turn.rend());
  }
  const bool truncated = backwards.size() > room;
  if (truncated) backwards.resize(room);
  if (opening_) backwards.push_back(*opening_);
  return {{backwards.rbegin(), backwards.rend()}, truncated};
}

std::int64_t longest_history(const ModelParts& parts) {
  const auto encoder = read_encoder_architecture(parts);
  return encoder ? encoder->positions : read_architecture(parts).positions / 2;
}

std::optional<Token> mask_token_of(const ModelParts& parts) {
  const auto& folder = parts.encoder.empty() ? parts.folder : parts.encoder;
  return SpecialTokens(folder, Tokenizer(folder)).mask;
}

Framing::Framing(const ModelParts& parts, size_t max_length)
    : history_tokenizer_(parts.encoder.empty() ? parts.folder : parts.encoder),
      max_length_(max_length),
      tokenizer_(parts.folder),
      end_(end_token_of(parts, tokenizer_)) {
  if (read_encoder_architecture(parts)) {
    frame_.emplace(parts, history_tokenizer_, end_);
    opening_ = frame_->opening;
    closing_ = frame_->closing;
  } else {
    const auto added = history_tokenizer_.added_tokens();
    if (!added.empty()) opening_ = added.front();
    closing_ = end_;
  }
  longest_reply_ = read_architecture(parts).positions -
                   (frame_ ? frame_->start.size() : max_length);
}

FramedReply Framing::framed(std::span<const Turn> turns,
                            std::string_view reply) const {
  auto [tokens, truncated] = history(turns);
  AnsweredPrompt whole;
  if (frame_) whole.tokens = frame_->start;
  (frame_ ? whole.source : whole.tokens) = std::move(tokens);
  whole.prompt_length = whole.tokens.size();
  auto answer = tokenizer_.encode_text(reply);
  answer.push_back(end_);
  if (answer.size() > longest_reply_) {
    answer.resize(longest_reply_);
    truncated = true;
  }
  whole.tokens.insert(whole.tokens.end(), answer.begin(), answer.end());
  return {std::move(whole), truncated};
}

std::string Framing::text_of(const Tokens& reply) const {
  // WordPiece puts a space between any two Chinese characters.
  const auto spaced = tidied(tokenizer_.decode(reply));
  const auto characters = characters_of(spaced);
  std::string text;
  for (size_t i = 0; i < characters.size(); ++i) {
    const bool between_wide = characters[i].kind == CharacterKind::kSpace &&
                              characters[i - 1].kind == CharacterKind::kWide &&
                              characters[i + 1].kind == CharacterKind::kWide;
    if (!between_wide) text += characters[i].bytes;
  }
  return text;
}

}  // namespace ablate

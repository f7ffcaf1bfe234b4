#include "runners/tasks/instruction/prompter.h"

#include <fmt/format.h>

namespace ablate {
namespace {

constexpr auto kPlainChat =
    "{% for message in messages %}{{ '' if loop.first else '\\n\\n' }}"
    "{{ message.role | capitalize }}: {{ message.content }}"
    "{{ eos_token if message.role == 'assistant' else '' }}{% endfor %}"
    "{{ '\\n\\nAssistant:' if add_generation_prompt else '' }}";

ChatTemplate chosen_template(const std::filesystem::path& folder,
                             const std::string& choice) {
  if (choice == "plain") return {folder, kPlainChat, /*generic=*/true};
  if (choice != "model") return {folder, choice};
  if (auto own = own_chat_template(folder)) return {folder, std::move(*own)};
  throw InputError(
      "the model has no chat template; set chat_template to plain, or to the "
      "path of a Jinja file");
}

}  // namespace

Prompter::Prompter(const std::filesystem::path& model_folder,
                   InstructionSettings settings, std::vector<Message> shots)
    : settings_(std::move(settings)),
      shots_(std::move(shots)),
      chat_(at_setting({"chat_template"},
                       [&] {
                         return chosen_template(model_folder,
                                                settings_.chat_template);
                       })),
      positions_(read_architecture(model_folder).positions) {
  if (!read_encoder_architecture(model_folder)) return;
  frame_.emplace(model_folder, chat_.tokenizer(), chat_.end_token());
  positions_ -= 2;  // For the frame.
}

template <typename Encode>
auto Prompter::encoded(const Conversation& conversation, size_t place,
                       const Encode& encode) const {
  auto own = std::span(conversation.messages).first(place);
  std::vector<ChatMessage> history;
  if (own.front().role == ChatRole::kSystem) {
    history.push_back({"system", own.front().text});
    own = own.subspan(1);
  } else if (!settings_.system.empty()) {
    history.push_back({"system", settings_.system});
  }
  for (const auto messages : {std::span(shots_), own}) {
    for (const auto& one : messages)
      history.push_back({name_of(one.role), one.text});
  }
  try {
    return encode(history);
  } catch (const InputError& error) {
    throw SettingError({"chat_template"},
                       fmt::format("in example {}, {}. Change the example, or "
                                   "set chat_template to plain or to a file",
                                   conversation.id, error.what()));
  }
}

AnsweredChat Prompter::answered(const Conversation& conversation, size_t place,
                                std::string_view answer) const {
  return encoded(conversation, place, [&](auto& history) {
    if (!frame_) return chat_.answered(history, answer);
    AnsweredChat chat{chat_.prompt(history)};
    chat.prompt_length = chat.tokens.size();
    std::ranges::copy(chat_.tokenizer().encode_text(answer),
                      std::back_inserter(chat.tokens));
    chat.tokens.push_back(chat_.end_token());
    return chat;
  });
}

AnsweredPrompt Prompter::framed(std::span<const Token> tokens,
                                size_t prompt_length) const {
  if (!frame_) return {{tokens.begin(), tokens.end()}, prompt_length};
  AnsweredPrompt whole{frame_->start, frame_->start.size()};
  std::ranges::copy(tokens.subspan(prompt_length),
                    std::back_inserter(whole.tokens));
  auto& source = whole.source;
  // The template may have opened or closed it, as an export's does.
  if (frame_->opening && (tokens.empty() || tokens[0] != frame_->opening))
    source.push_back(*frame_->opening);
  std::ranges::copy(tokens.first(prompt_length), std::back_inserter(source));
  if (prompt_length == 0 || source.back() != frame_->closing)
    source.push_back(frame_->closing);
  return whole;
}

std::string Prompter::exported_template() const {
  auto source = chat_.source();
  if (!frame_) return source;
  const auto writing = [&](Token token) {
    return fmt::format(
        "{{{{ {} }}}}",
        to_text(Json(chat_.tokenizer().decode_markup({&token, 1}))));
  };
  const ChatMessage question{"user", "?"};
  const auto written = chat_.prompt({&question, 1});
  if (frame_->opening && written.front() != frame_->opening)
    source.insert(0, writing(*frame_->opening));
  if (written.back() == frame_->closing) return source;
  // Jinja drops a template's last line break, but only at its very end.
  if (source.ends_with('\n')) source.pop_back();
  if (source.ends_with('\r')) source.pop_back();
  return source + writing(frame_->closing);
}

size_t Prompter::excess(const Conversation& conversation, size_t length,
                        size_t most, std::string_view limit) const {
  if (length <= most) return 0;
  if (settings_.too_long != "refuse") return length - most;
  throw SettingError(
      {"too_long"},
      fmt::format("example {} takes {} tokens{}, and {} {}; set "
                  "too_long to truncate or drop, or make room",
                  conversation.id, length,
                  shots_.empty() ? "" : " with its shots", limit, most));
}

AnswerLoss::Item Prompter::for_training(const Conversation& conversation,
                                        bool& cut) const {
  AnswerLoss::Item answers;
  for (const size_t place : answer_places(conversation)) {
    auto [tokens, start] =
        answered(conversation, place, conversation.messages[place].text);
    const size_t most = std::min(settings_.max_length, positions_);
    cut = excess(conversation, tokens.size(), most, "max_length is") > 0;
    if (cut && settings_.too_long == "drop") return {};
    if (cut) tokens.resize(most);
    if (start < tokens.size()) answers.push_back(framed(tokens, start));
    if (cut) break;
  }
  return answers;
}

AnsweredPrompt Prompter::for_scoring(const Conversation& conversation,
                                     size_t place, std::string_view answer,
                                     bool& cut) const {
  auto [tokens, start] = answered(conversation, place, answer);
  // The prompt's beginning goes first, so that all models score one answer.
  const size_t over =
      excess(conversation, tokens.size(), positions_, "the model reads");
  const size_t gone = std::min(over, start - 1);
  cut = cut || over > 0;
  return framed(std::span(tokens).subspan(gone, tokens.size() - over),
                start - gone);
}

AnsweredPrompt Prompter::for_writing(const Conversation& conversation,
                                     size_t place, bool& cut) const {
  const auto tokens = encoded(conversation, place, [&](auto& history) {
    return chat_.prompt(history);
  });
  const size_t over = frame_ ? excess(conversation, tokens.size(), positions_,
                                      "the model reads")
                             : excess(conversation, tokens.size(),
                                      positions_ - settings_.max_new_tokens,
                                      "beside max_new_tokens the model reads");
  cut = cut || over > 0;
  return framed(std::span(tokens).subspan(over), tokens.size() - over);
}

}  // namespace ablate

#include "model_zoo/tokenizer/chat_template.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/errors.h"
#include "common/files.h"
#include "model_zoo/hub/config_file.h"
#include "model_zoo/tokenizer/vocabulary.h"

namespace ablate {
namespace {

/// Stand-ins for messages, which show what a template writes around each.
constexpr std::string_view kSystemMark = "AblateSystemTurn";
constexpr std::string_view kUserMark = "AblateUserTurn";
constexpr std::string_view kAnswerMark = "AblateAnswerTurn";

/// Stands on both sides of the number of a text that the template does not see.
constexpr std::string_view kHiddenMark = "AblateHiddenText";

Json special_token_variables(const ConfigFile& config) {
  auto variables = Json::object();
  for (const char* name :
       {"bos_token", "eos_token", "pad_token", "unk_token"}) {
    const auto& token = config.value(name);
    if (token.is_string()) variables[name] = token;
    if (token.contains("content")) variables[name] = token["content"];
  }
  return variables;
}

/// Those that the checkpoint's two configurations name, as one id or a list.
Tokens configured_end_tokens(const std::filesystem::path& folder) {
  Tokens tokens;
  for (const char* name : {"config.json", "generation_config.json"}) {
    const ConfigFile config(folder / name);
    for (const auto& id : config.value("eos_token_id")) {
      if (!id.is_number_unsigned()) config.refuse("eos_token_id is not an id");
      tokens.push_back(id);
    }
  }
  return tokens;
}

Json template_message(std::string_view role, std::string_view content) {
  return {{"role", role}, {"content", content}};
}

std::pair<std::string, std::string> around_mark(const std::string& text,
                                                std::string_view mark) {
  const auto at = text.find(mark);
  if (at == std::string::npos || at != text.rfind(mark)) {
    throw InputError("the chat template must write each message once");
  }
  return {text.substr(0, at), text.substr(at + mark.size())};
}

}  // namespace

std::optional<std::string> own_chat_template(
    const std::filesystem::path& model_folder) {
  const auto file = model_folder / "chat_template.jinja";
  if (std::filesystem::exists(file)) return read_file(file);
  const auto config = tokenizer_settings(model_folder);
  const auto& stored = config.value("chat_template");
  if (stored.is_null()) return std::nullopt;
  if (stored.is_string()) return stored.get<std::string>();
  for (const auto& named : stored) {
    if (named.contains("template") && named.value("name", "") == "default") {
      return display(named["template"]);
    }
  }
  config.refuse("chat_template has no template named 'default'");
}

ChatTemplate::ChatTemplate(const std::filesystem::path& model_folder,
                           std::string source, bool generic)
    : tokenizer_(model_folder), source_(std::move(source)) {
  const auto config = tokenizer_settings(model_folder);
  variables_ = special_token_variables(config);
  // GPT-2's tokenizer names no special token, and leaves that to transformers.
  const auto configured = configured_end_tokens(model_folder);
  if (!configured.empty()) {
    variables_.emplace("eos_token",
                       tokenizer_.decode_markup({configured.data(), 1}));
  }
  const auto added = tokenizer_.added_tokens();
  if (generic && !added.empty() &&
      tokenizer_.encode_markup(variables_.value("bos_token", "")) ==
          Tokens{added.front()}) {
    source_.insert(0, "{{ bos_token }}");
  }
  // A model that reasons first, as Qwen3 does, would have that scored as its
  // answer. This is in the source so that an export has it too.
  if (turns_reasoning_off()) {
    source_.insert(0, "{% set enable_thinking = false %}\n");
  }
  auto messages = Json::array({template_message("user", kUserMark)});
  question_ = render(messages, /*add_generation_prompt=*/true);

  // The template knows best what closes a turn; it need not be the EOS token.
  messages.push_back(template_message("assistant", kAnswerMark));
  const auto closing = around_mark(render(messages, false), kAnswerMark).second;
  Tokens ends;
  for (const Token token : tokenizer_.encode_markup(closing)) {
    const bool special = tokenizer_.decode(Tokens{token, token}).empty();
    if (special && ends.empty()) ends.push_back(token);
  }
  const bool closes = !ends.empty();
  std::ranges::copy(configured, std::back_inserter(ends));
  if (ends.empty()) {
    config.refuse("no token ends an answer; set eos_token_id in config.json");
  }
  end_token_ = ends.front();
  stop_tokens_.insert(ends.begin(), ends.end());
  if (!closes) missing_end_ = tokenizer_.decode_markup({&end_token_, 1});
}

std::pair<std::string, std::string> ChatTemplate::around_question() const {
  return around_mark(question_, kUserMark);
}

Tokens ChatTemplate::prompt(std::span<const ChatMessage> history) const {
  HiddenTexts hidden;
  const auto markup = prompt_markup(history, hidden);
  return encode(markup, hidden);
}

AnsweredChat ChatTemplate::answered(std::span<const ChatMessage> history,
                                    std::string_view answer) const {
  HiddenTexts hidden;
  auto markup = prompt_markup(history, hidden);
  const auto asked = encode(markup, hidden);

  // Some templates write the history differently once it is answered: one of
  // Mistral's drops the system prompt. So the answer is rendered by itself, and
  // follows the very prompt that it would have in use.
  const auto exchange =
      render(Json::array({template_message("user", kUserMark),
                          message_for({"assistant", answer}, hidden)}),
             /*add_generation_prompt=*/false);
  if (!exchange.starts_with(question_)) {
    throw InputError(
        "the chat template begins an answer in one way when it asks for it, "
        "and in another when it writes it out");
  }
  markup += exchange.substr(question_.size()) + missing_end_;

  // A token that spans the end of the prompt belongs to the answer.
  AnsweredChat chat{encode(markup, hidden)};
  chat.prompt_length =
      std::ranges::mismatch(asked, chat.tokens).in1 - asked.begin();
  return chat;
}

std::string ChatTemplate::render(Json messages,
                                 bool add_generation_prompt) const {
  auto variables = variables_;
  variables["messages"] = std::move(messages);
  variables["add_generation_prompt"] = add_generation_prompt;
  return render_template(source_, variables);
}

Json ChatTemplate::message_for(ChatMessage message, HiddenTexts& hidden) const {
  const auto [role, text] = message;
  if (text.find(kHiddenMark) == std::string_view::npos &&
      tokenizer_.encode_text(text) == tokenizer_.encode_markup(text)) {
    return template_message(role, text);
  }
  hidden.push_back(text);
  return template_message(
      role, fmt::format("{0}{1}{0}", kHiddenMark, hidden.size() - 1));
}

std::string ChatTemplate::prompt_markup(std::span<const ChatMessage> history,
                                        HiddenTexts& hidden) const {
  auto messages = Json::array();
  for (const auto& message : history) {
    messages.push_back(message_for(message, hidden));
  }
  const auto system = std::ranges::find(history, "system", &ChatMessage::role);
  if (system != history.end()) {
    auto marked = messages;
    marked[system - history.begin()]["content"] = kSystemMark;
    if (render(std::move(marked), true).find(kSystemMark) == std::string::npos)
      throw InputError("the chat template leaves out the system prompt");
  }
  return render(std::move(messages), /*add_generation_prompt=*/true);
}

Tokens ChatTemplate::encode(std::string_view markup,
                            const HiddenTexts& hidden) const {
  Tokens tokens;
  for (bool is_hidden = false;; is_hidden = !is_hidden) {
    const auto piece = markup.substr(0, markup.find(kHiddenMark));
    std::ranges::copy(is_hidden ? tokenizer_.encode_text(
                                      hidden.at(std::stoul(std::string(piece))))
                                : tokenizer_.encode_markup(piece),
                      std::back_inserter(tokens));
    if (piece.size() == markup.size()) return tokens;
    markup.remove_prefix(piece.size() + kHiddenMark.size());
  }
}

}  // namespace ablate

#include "runners/tasks/instruction/readers/instructions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/regex.hpp>
#include <map>

#include "common/errors.h"
#include "common/text.h"

namespace ablate {
namespace {

/// Columns that are added to a row, for the shared reader to find.
constexpr auto kFilledPrompt = "the setting prompt";
constexpr auto kFirstReference = "the first reference";

constexpr size_t kMostChoices = 26;

std::string letter_of_choice(size_t place) {
  return {static_cast<char>('A' + place)};
}

/// A list, or as SQuAD and ARC have it, an object with one under "text".
std::vector<std::string> texts_in(const Row& row, const std::string& column,
                                  std::string_view setting) {
  const auto& value = row.value(column, setting);
  std::vector<std::string> texts;
  for (const auto& one : value.is_object() && value.contains("text")
                             ? value["text"]
                             : row.list(column, setting)) {
    if (one.is_structured() || one.is_null()) {
      row.place.refuse(fmt::format("'{}' must be a list of texts", column));
    }
    texts.emplace_back(trimmed(display(one)));
  }
  return texts;
}

/// Replaces each {column}, and keeps its value in `values`.
std::string filled_prompt(const std::string& prompt, const Row& row,
                          std::map<std::string, std::string>& values) {
  static const boost::regex field(R"(\{\{|\}\}|\{([^{}]+)\})");
  return boost::regex_replace(prompt, field, [&](const boost::smatch& match) {
    if (!match[1].matched) return match.str().substr(1);
    return values[match.str(1)] =
               row.text(match.str(1), "the name in prompt's braces");
  });
}

std::vector<std::string> choices_in(const Row& row, const Json& columns) {
  std::vector<std::string> choices;
  if (columns.is_string()) {
    choices = texts_in(row, columns, "choices_column");
  } else {
    for (const auto& column : columns)
      choices.push_back(row.text(display(column), "choices_column"));
  }
  while (!choices.empty() && choices.back().empty()) choices.pop_back();
  if (choices.size() < 2 || choices.size() > kMostChoices ||
      std::ranges::count(choices, "") > 0) {
    row.place.refuse(
        fmt::format("a question needs from 2 to {} choices, none of them empty",
                    kMostChoices));
  }
  return choices;
}

size_t right_choice(const Row& row, const InstructionLayout& layout,
                    const std::vector<std::string>& choices,
                    const std::string& answer) {
  // ARC names each choice, by letters in some rows and by numbers in others.
  const auto& labelled = layout.choices_column.is_string()
                             ? row.value(display(layout.choices_column))
                             : layout.choices_column;
  const bool has_labels = labelled.contains("label");
  const auto& way = layout.choice_answer;
  for (size_t i = 0; i < choices.size(); ++i) {
    auto name = way == "text" ? choices[i] : letter_of_choice(i);
    if (way == "from_0") name = std::to_string(i);
    if (way == "from_1") name = std::to_string(i + 1);
    if (has_labels && i < labelled["label"].size())
      name = display(labelled["label"][i]);
    if (answer == name || (way == "letter" && answer == lower_cased(name)))
      return i;
  }
  row.place.refuse(fmt::format(
      "the answer '{}' names none of its {} choices with choice_answer: {}. "
      "Set that to text, letter, from_0 or from_1",
      answer, choices.size(), way));
}

void add_choices(const Row& row, const InstructionLayout& layout,
                 Conversation& conversation) {
  auto& messages = conversation.messages;
  const auto choices = choices_in(row, layout.choices_column);
  const bool answered = messages.back().role == ChatRole::kAssistant;
  if (answered && messages.size() == 1) row.place.refuse("it has no question");
  auto& question = messages[messages.size() - (answered ? 2 : 1)].text;
  auto answers = choices;
  for (size_t i = 0; i < choices.size(); ++i) {
    conversation.text += ' ' + choices[i];
    if (!layout.show_choices) continue;
    answers[i] = letter_of_choice(i);
    question += fmt::format("\n{}. {}", answers[i], choices[i]);
  }
  if (answered) {
    auto& answer = messages.back().text;
    answer = answers[right_choice(row, layout, choices, answer)];
  }
  conversation.extra["choices"] = answers;
}

Conversation instruction_in(Row& row, const InstructionLayout& layout,
                            ConversationColumns columns, Tally& tally) {
  std::map<std::string, std::string> values;
  if (!layout.prompt.empty()) {
    if (!columns.prompt.empty() || !columns.messages.empty()) {
      throw InputError(
          "prompt takes the place of prompt_column and messages_column; set "
          "only one");
    }
    auto prompt = filled_prompt(layout.prompt, row, values);
    if (values.empty())
      throw InputError("prompt must name a column in braces, as in {question}");
    row.cells[columns.prompt = kFilledPrompt] = std::move(prompt);
  }
  std::vector<std::string> references;
  if (!layout.references_column.empty() && !columns.answers_optional) {
    references = texts_in(row, layout.references_column, "references_column");
    if (columns.answer.empty() && columns.messages.empty()) {
      row.cells[columns.answer = kFirstReference] =
          references.empty() ? "" : references.front();
    }
  }
  auto conversation = conversation_in(row, columns, tally);
  if (conversation.messages.empty()) return conversation;
  // A test question that was trained on is a leak, whatever its answer. The
  // wording of `prompt` must not move a row to another split, nor make all rows
  // look alike.
  std::vector<std::string_view> asked;
  asked.reserve(values.size());
  for (const auto& [column, value] : values) asked.push_back(value);
  for (const auto& message : conversation.messages) {
    if (values.empty() && message.role == ChatRole::kUser)
      asked.push_back(message.text);
  }
  if (!asked.empty()) conversation.text = fmt::to_string(fmt::join(asked, " "));
  if (!references.empty()) conversation.extra["references"] = references;
  if (!layout.choices_column.is_null()) add_choices(row, layout, conversation);
  return conversation;
}

std::vector<std::string> extra_texts(const Conversation& conversation,
                                     const char* name) {
  if (!conversation.extra.contains(name)) return {};
  return conversation.extra[name];
}

}  // namespace

CorpusOf<Conversation> read_instructions(const std::filesystem::path& path,
                                         const InstructionLayout& layout,
                                         bool answers_optional) {
  auto columns = layout.columns;
  columns.answers_optional = answers_optional;
  auto corpus = read_conversations_with(path, [&](Row& row, Tally& tally) {
    return instruction_in(row, layout, columns, tally);
  });
  if (answers_optional) return corpus;
  Tally tally;
  std::erase_if(corpus.documents, [&](const Conversation& one) {
    const bool unanswered = answer_places(one).empty();
    if (unanswered) tally.add("examples with no answer are left out", one.id);
    return unanswered;
  });
  if (corpus.documents.empty()) {
    throw InputError(path.string() +
                     " has no turn of an assistant that follows a user's");
  }
  std::ranges::move(tally.notes(path), std::back_inserter(corpus.notes));
  return corpus;
}

std::vector<size_t> answer_places(const Conversation& conversation) {
  std::vector<size_t> places;
  bool asked = false;
  for (size_t i = 0; const auto& message : conversation.messages) {
    if (asked && message.role == ChatRole::kAssistant && message.trained)
      places.push_back(i);
    asked = asked || message.role == ChatRole::kUser;
    ++i;
  }
  return places;
}

size_t asked_place(const Conversation& conversation) {
  const auto& messages = conversation.messages;
  const auto places = answer_places(conversation);
  const bool waits = messages.back().role == ChatRole::kUser;
  return waits || places.empty() ? messages.size() : places.back();
}

std::vector<std::string> references_of(const Conversation& conversation) {
  auto references = extra_texts(conversation, "references");
  const auto& own = conversation.messages[last_answer_place(conversation)];
  std::erase(references, own.text);
  std::erase(references, "");
  references.insert(references.begin(), own.text);
  return references;
}

std::vector<std::string> choices_of(const Conversation& conversation) {
  return extra_texts(conversation, "choices");
}

std::string history_text(const Conversation& conversation, size_t place) {
  if (place == 1) return conversation.messages.front().text;
  std::string lines;
  for (const auto& message : std::span(conversation.messages).first(place)) {
    lines += fmt::format("{}{}: {}", lines.empty() ? "" : "\n",
                         name_of(message.role), message.text);
  }
  return lines;
}

Json as_shot(const Conversation& conversation) {
  Json shot{{"id", conversation.id}};
  for (const auto& message : std::span(conversation.messages)
                                 .first(last_answer_place(conversation) + 1)) {
    if (message.role == ChatRole::kSystem) continue;
    shot["messages"].push_back(
        {{"role", name_of(message.role)}, {"content", message.text}});
  }
  return shot;
}

std::vector<Message> messages_of_shots(const Json& shots) {
  std::vector<Message> messages;
  for (const auto& shot : shots) {
    for (const auto& one : shot.at("messages")) {
      messages.push_back(message_by(
          one.at("role") == "user" ? ChatRole::kUser : ChatRole::kAssistant,
          one.at("content")));
    }
  }
  return messages;
}

}  // namespace ablate

#pragma once

// Conversations with what a benchmark's table adds to them: a prompt made of
// several columns, choices, and further right answers.

#include "runners/kit/datasets/conversations.h"

namespace ablate {

/// The settings of the same names; docs/instruction.md describes them.
struct InstructionLayout {
  ConversationColumns columns;
  std::string references_column;
  std::string prompt;
  Json choices_column;  // One that holds a list, or a list of columns.
  std::string choice_answer = "text";
  bool show_choices = true;
};

/// With `answers_optional`, as for `predict`, a row may have no answer. Throws
/// InputError.
CorpusOf<Conversation> read_instructions(const std::filesystem::path& path,
                                         const InstructionLayout& layout,
                                         bool answers_optional = false);

/// The places of the assistant's turns that are trained on.
std::vector<size_t> answer_places(const Conversation& conversation);

/// The turn that an evaluation has the model write.
inline size_t last_answer_place(const Conversation& conversation) {
  return answer_places(conversation).back();
}

/// The turn that `predict` writes: the one that the conversation waits for or,
/// so that a test file can be scored, its last answer.
size_t asked_place(const Conversation& conversation);

/// All that is right as the last answer, beginning with its own text.
std::vector<std::string> references_of(const Conversation& conversation);

/// What that turn may be, if the question is multiple choice.
std::vector<std::string> choices_of(const Conversation& conversation);

/// The messages before `place`, as a report shows them.
std::string history_text(const Conversation& conversation, size_t place);

/// An example as a few-shot prompt shows it: without a system prompt, and up to
/// its last answer.
Json as_shot(const Conversation& conversation);

/// Of a list of those.
std::vector<Message> messages_of_shots(const Json& shots);

}  // namespace ablate

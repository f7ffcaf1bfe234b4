#pragma once

// The settings that say how a file of instructions is laid out.

#include "runners/kit/planning/conversation_settings.h"
#include "runners/tasks/instruction/readers/instructions.h"

namespace ablate {

inline const Fields<InstructionLayout>& layout_fields() {
  using L = InstructionLayout;
  static const Fields<L> fields{
      {&L::references_column, "references_column", nullptr,
       or_absent(some_text()), "the column of a list of right answers"},
      {&L::prompt, "prompt", nullptr, or_absent(some_text()),
       "the user's text, with `{name}` for the value of a column"},
      {&L::choices_column, "choices_column", nullptr,
       or_absent(simple_or(some_text(), list_of(some_text()))),
       "the column of a list of choices, or a column for each"},
      {&L::choice_answer, "choice_answer", "text",
       one_of({"text", "letter", "from_0", "from_1"}),
       "how the answer names its choice"},
      {&L::show_choices, "show_choices", true, true_or_false(),
       "whether the prompt lists the choices, and the answer is a letter"}};
  return fields;
}

inline SettingTable layout_settings() {
  return joined(conversation_fields().table(), layout_fields().table());
}

/// From a task's settings.
inline InstructionLayout layout_of(const Json& settings) {
  auto layout = layout_fields().read(settings);
  layout.columns = conversation_fields().read(settings);
  return layout;
}

}  // namespace ablate

#include "runners/tasks/instruction/instruction.h"

namespace ablate {

const Fields<InstructionSettings>& instruction_fields() {
  using S = InstructionSettings;
  static const Fields<S> fields{
      {&S::chat_template, "chat_template", "model", some_text(),
       "`model` for the model's own, `plain`, or the path of a Jinja file"},
      {&S::system, "system", nullptr, or_absent(some_text()),
       "the system prompt of conversations that have none"},
      {&S::max_length, "max_length", 2048, whole_number(8, 1 << 20),
       "the most tokens of a conversation in training", kTraining},
      {&S::too_long, "too_long", "refuse",
       one_of({"refuse", "truncate", "drop"}),
       "what becomes of a longer one. No test example is dropped"},
      {&S::shots, "shots", 0, whole_number(0, 256),
       "how many training examples come before each question, drawn by the "
       "run's seed",
       kEvaluation},
      {&S::max_new_tokens, "max_new_tokens", 256, whole_number(1, 1 << 16),
       "the most tokens of an output", kEvaluation},
      {&S::generation_batch, "generation_batch", 16, whole_number(1, 1024),
       "examples answered at once", kEvaluation},
      {&S::generate, "generate", Json::array({"validation", "test"}),
       or_empty(list_of(one_of({"validation", "test"}))),
       "the splits that get outputs, and not only likelihoods", kEvaluation},
      {&S::answer_pattern, "answer_pattern", nullptr, or_absent(some_text()),
       "a regular expression that finds the final answer", kEvaluation}};
  return fields;
}

}  // namespace ablate

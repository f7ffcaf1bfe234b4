#pragma once

// Instruction tuning of a decoder on conversations: `runner: instruction`.

#include "runners/kit/runner.h"
#include "runners/tasks/instruction/readers/instructions.h"

namespace ablate {

/// instruction_fields() describes each.
struct InstructionSettings {
  std::string chat_template;  // In a job, a file's text has replaced its path.
  std::string system;
  size_t max_length = 0;
  std::string too_long;
  size_t shots = 0;
  size_t max_new_tokens = 0;
  size_t generation_batch = 0;
  std::vector<std::string> generate;
  std::string answer_pattern;

  bool generates_for(const Split& split) const {
    return std::ranges::count(generate, split.role()) > 0;
  }
};

const Fields<InstructionSettings>& instruction_fields();

std::unique_ptr<TaskModel> load_assistant(const ModelContext& context);

}  // namespace ablate

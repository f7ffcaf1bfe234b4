#pragma once

// The formats in which `ablate predict` writes.

#include <string>
#include <string_view>

#include "runners/corpora/texts.h"
#include "runners/extraction/extractor.h"

namespace ablate {

/// What one task's model made of one text.
struct Answered {
  const InputText* input = nullptr;
  const Task* task = nullptr;
  Extracted extracted;
  std::string trained_on;  // The training document that the text matches.
};

struct OutputFormat {
  std::string_view name;
  std::string_view header;
  std::string (*write)(const Answered&);
  /// Each input names its task, and its line has no room for remarks.
  bool is_submission = false;
};

/// Throws InputError.
const OutputFormat& output_format(const std::string& name);

}  // namespace ablate

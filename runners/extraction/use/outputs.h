#pragma once

// The formats in which `ablate predict` writes.

#include <string>

#include "runners/corpora/texts.h"
#include "runners/extraction/extractor.h"
#include "runners/use/prediction_format.h"

namespace ablate {

/// What one task's model made of one text.
struct Answered {
  const InputText* input = nullptr;
  const Task* task = nullptr;
  Extracted extracted;
  std::string trained_on;  // The training document that the text matches.
};

using OutputFormat = PredictionFormat<Answered>;

/// Throws InputError.
const OutputFormat& output_format(const std::string& name);

}  // namespace ablate

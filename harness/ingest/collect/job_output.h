#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/system/workspace.h"

namespace ablate {

struct OutputFile {
  std::filesystem::path path;
  /// As the job knows it: from the project's top, or from $ABLATE_DIR.
  std::string label;
};

/// The ordinary files in an attempt's $ABLATE_DIR, and those that it wrote in
/// the project, in no order. Links are not followed, so all are its own.
std::vector<OutputFile> output_files(const AttemptFolder& folder);

}  // namespace ablate

#pragma once

#include <string>
#include <vector>

#include "harness/study/yaml.h"

namespace ablate {

/// Applies one `--set key=value`, whose value is YAML. The key is a dotted path
/// from the top of the file, or else names an axis, or else a setting.
void apply_override(const std::string& assignment, Yaml& document,
                    std::vector<std::string>& notes);

}  // namespace ablate

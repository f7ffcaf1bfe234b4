#pragma once

#include <string>
#include <vector>

#include "harness/study/variables.h"

namespace ablate {

/// The command as it is written, so that no secret is stored. Refuses one with
/// a variable that is not set.
std::vector<std::string> read_on_end(const Yaml& hook);

/// The command to run. Throws InputError if a variable is not set.
std::vector<std::string> hook_arguments(const std::vector<std::string>& command,
                                        const VariableSource& value_of);

}  // namespace ablate

#pragma once

#include <optional>
#include <string>

namespace ablate {

/// Why a study cannot have this name, if it cannot.
std::optional<std::string> fault_of_study_name(const std::string& name);

}  // namespace ablate

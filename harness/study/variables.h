#pragma once

#include <optional>
#include <string>

#include "harness/study/yaml.h"

namespace ablate {

/// An environment variable as a study file sees it: ABLATE_DATA has a default.
std::optional<std::string> variable_value(const std::string& name);

/// Replaces each ${NAME}, and fails at `place` if one is not set. $${ is a
/// literal ${.
std::string expand_variables(const std::string& text, const Place& place);

/// A map of settings, which may be absent, with its variables expanded.
Yaml read_settings(const Yaml* map);

}  // namespace ablate

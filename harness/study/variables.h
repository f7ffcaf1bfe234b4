#pragma once

#include <optional>
#include <string>

#include <functional>
#include "harness/study/yaml.h"

namespace ablate {

/// An environment variable as a study file sees it: ABLATE_DATA has a default.
std::optional<std::string> variable_value(const std::string& name);

using VariableSource =
    std::function<std::optional<std::string>(const std::string&)>;

/// Replaces each ${NAME}, and throws InputError if one is not set. $${ is a
/// literal ${.
std::string with_variables(const std::string& text,
                           const VariableSource& value_of);

/// The same from the environment, and fails at `place`.
std::string expand_variables(const std::string& text, const Place& place);

/// A map of settings, which may be absent, with its variables expanded.
Yaml read_settings(const Yaml* map);

}  // namespace ablate

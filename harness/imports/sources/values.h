#pragma once

// Trackers and tables keep settings and scores as text.

#include <optional>
#include <string>
#include <string_view>

#include "common/json.h"

namespace ablate::imports {

/// A whole text as a number with a decimal point. NaN and infinity count.
std::optional<double> number_in_text(std::string_view text);

/// Whether it is how pandas, R, Excel or Python write that there is no value.
bool means_no_value(std::string_view text);

/// So that "1e-4" and 0.0001 are one level, as are "True" and true. Null if the
/// text means no value.
Json setting_value(std::string_view name, const Json& written);

/// Adds a setting unless it has no value. An object's members are added under
/// dotted names.
void add_setting(Json& settings, const std::string& name, const Json& written);

/// In lower case, with '_' for each space and hyphen.
std::string plain_name(std::string_view name);

/// Whether it is one of the usual names for a seed, such as `trainer.seed`.
bool names_a_seed(std::string_view name);

}  // namespace ablate::imports

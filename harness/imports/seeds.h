#pragma once

#include <optional>

#include "harness/imports/candidate.h"

namespace ablate::imports {

/// The setting that is the runs' seed; empty if they have none. Throws
/// InputError if several could be.
std::string seed_setting(const std::vector<Json>& settings,
                         const ImportOptions& options);

/// Throws InputError unless it is absent or a whole number.
std::optional<std::int64_t> seed_in(const Json& settings,
                                    const std::string& name,
                                    const ImportRecord& record);

}  // namespace ablate::imports

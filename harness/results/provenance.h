#pragma once

#include "harness/results/outline.h"
#include "reports/sections/report.h"

namespace ablate {

/// The values, in this process, of HOME, of credentials, and of the variables
/// that a study's source names.
std::map<std::string, std::string> private_variables(const std::string& source);

reports::Provenance load_provenance(Database& database, const Outline& outline);

}  // namespace ablate

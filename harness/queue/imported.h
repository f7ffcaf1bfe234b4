#pragma once

// What Ablate cannot do with runs that were made elsewhere.

#include "harness/queue/upkeep.h"

namespace ablate {

bool is_imported(Database& database, const std::string& study);

/// Throws InputError if the study's runs were imported.
void check_can_train(Database& database, const StudyName& study);

}  // namespace ablate

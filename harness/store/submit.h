#pragma once

#include <cstdint>

#include "harness/planning/submission.h"
#include "harness/store/database.h"
#include "harness/system/workspace.h"

namespace ablate {

/// Throws InputError if another file already has the study's name.
void check_name_is_free(Database& database, const Study& study);

/// Makes the submission the study's current grid and queues what is missing,
/// all or nothing. Returns the study's id.
std::int64_t submit(Database& database, const Workspace& workspace,
                    const Submission& submission);

}  // namespace ablate

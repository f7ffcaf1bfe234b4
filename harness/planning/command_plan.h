#pragma once

#include "harness/planning/submission.h"

namespace ablate {

/// The plan for a study with a `command`: one job for each distinct run.
Plan plan_commands(const Submission& submission, const HistorySource& history,
                   const std::filesystem::path& workspace);

}  // namespace ablate

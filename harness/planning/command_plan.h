#pragma once

#include "harness/planning/submission.h"

namespace ablate {

/// Gives the submission of a study with a `command` its plan, which has one job
/// for each distinct training and then one for each evaluation, and says where
/// its files are.
void plan_commands(Submission& submission);

}  // namespace ablate

#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/planning/submission.h"
#include "harness/store/database.h"

namespace ablate {

CommandHistory command_history(Database& database, const std::string& directory,
                               const std::string& program);

/// How a submission stands to the work that is already done.
struct Reuse {
  std::set<std::string> finished_jobs;
  /// Why runs that had a result will be done again: a sentence for each cause.
  std::vector<std::string> changes;
};

Reuse find_reuse(Database& database, const Submission& submission);

}  // namespace ablate

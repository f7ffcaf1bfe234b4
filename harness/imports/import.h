#pragma once

#include "harness/database/database.h"
#include "harness/imports/sources/request.h"

namespace ablate::imports {

struct ImportOutcome {
  std::int64_t study = 0;
  std::vector<std::string> lines;  // What was done, and how the runs were read.
};

/// Reads the sources, and adds what is new to the study, or makes it. It stores
/// all or nothing. Throws InputError.
ImportOutcome import_runs(Database& database, const ImportRequest& request);

}  // namespace ablate::imports

#pragma once

#include <pqxx/pqxx>

#include "harness/imports/layout.h"

namespace ablate::imports {

/// Stores a finished job, with its events, for each run that has new content.
/// Their ids count up from `first_job`. It needs no lock on the queue.
void store_imported_jobs(pqxx::work& transaction,
                         const std::vector<StudyRun>& runs,
                         const ImportOptions& options, std::int64_t first_job);

/// Makes them the study's runs, with those jobs, and chooses their scores.
void store_imported_runs(pqxx::work& transaction, std::int64_t study,
                         const Reconciled& reconciled, const Layout& layout,
                         std::int64_t first_job);

}  // namespace ablate::imports

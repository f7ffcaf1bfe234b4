#pragma once

// The readers of runs that were made elsewhere. Errors are InputErrors that
// name the place.

#include <filesystem>

#include "harness/imports/sources/request.h"
#include "harness/imports/sources/source_run.h"

namespace ablate::imports {

/// Tells by the address, and by what is there, which kind of source it is.
/// The runs are in the order in which they started, if that is known.
Source read_source(const std::string& address, const ImportOptions& options);

std::vector<SourceRun> read_table_runs(const std::filesystem::path& path,
                                       const ImportOptions& options);

/// Empty if the folder has no event files, at any depth.
std::vector<SourceRun> read_tensorboard_runs(
    const std::filesystem::path& folder, const ImportOptions& options);

}  // namespace ablate::imports

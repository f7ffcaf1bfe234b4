#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "harness/store/queue.h"

namespace ablate {

/// Creates the attempt's $ABLATE_DIR, as a copy of what its latest predecessor
/// saved. A copy, because a cut-off predecessor may still be writing.
void inherit_saved_state(const Assignment& assignment);

/// Frees what superseded attempts saved. Their logs and events stay.
void discard_saved_state(std::span<const StoredAttempt> attempts);

/// Changes whenever a file in the folder does.
std::string folder_stamp(const std::filesystem::path& folder);

}  // namespace ablate

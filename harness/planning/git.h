#pragma once

#include <filesystem>
#include <set>

#include "schema/json.h"

namespace ablate {

/// `git_commit` and `git_dirty`; an empty object outside a repository.
Json git_state(const std::filesystem::path& folder);

/// The files and folders below `folder` that git ignores.
std::set<std::filesystem::path> git_ignored(
    const std::filesystem::path& folder);

}  // namespace ablate

#pragma once

#include <filesystem>
#include <set>
#include <vector>

namespace ablate {

/// Whether a name's extension is that of code or of a configuration file.
bool is_code(const std::filesystem::path& file);
bool is_configuration(const std::filesystem::path& file);

/// Whether a path lies in the system, or in a virtual environment or conda
/// prefix other than one that also holds `project`.
bool is_installed(const std::filesystem::path& path,
                  const std::filesystem::path& project);

/// Whether `path` is `folder` or lies below it.
bool is_within(const std::filesystem::path& path,
               const std::filesystem::path& folder);

/// The files below a folder, in order, without hidden or installed ones and
/// those in `skipped`. Follows links. Throws InputError if there are too many.
std::vector<std::filesystem::path> files_below(
    const std::filesystem::path& folder,
    const std::set<std::filesystem::path>& skipped);

}  // namespace ablate

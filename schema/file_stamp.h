#pragma once

#include <filesystem>
#include <string>

namespace ablate {

/// Differs after any change to the file. Empty for a missing file, and for one
/// changed so recently that a second change could fall within the same tick of
/// the file system's clock.
std::string stamp_of(const std::filesystem::path& path);

}  // namespace ablate

#pragma once

// What an attempt wrote: the files below its saved/ and work/.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/system/descriptor.h"
#include "harness/system/workspace.h"

namespace ablate {

/// In both texts, \xNN stands for a backslash, a control character, or a byte
/// of a name that is not UTF-8.
struct RunFile {
  std::string path;  // From the attempt's folder.
  std::int64_t bytes = 0;
  std::int64_t modified = 0;        // In seconds since 1970.
  std::optional<std::string> link;  // Its target, if it is a symbolic link.
};

struct RunFiles {
  std::vector<RunFile> files;  // By path.
  bool complete = true;
};

constexpr size_t kMostRunFiles = 10'000;

/// Follows no link. Past `most` files, it leaves out the deepest ones, and the
/// rest of a folder that would crowd out its neighbours.
RunFiles list_run_files(const AttemptFolder& folder,
                        size_t most = kMostRunFiles);

/// Takes a RunFile::path, or "log". Nothing unless that names an ordinary file,
/// and leads to it through no link.
std::optional<Descriptor> open_run_file(const AttemptFolder& folder,
                                        const std::string& path);

}  // namespace ablate

#pragma once

// How the files that two runs read differ, from their snapshots.

#include "harness/database/database.h"
#include "harness/system/workspace.h"

namespace ablate {

struct FileChange {
  std::string left;  // Its name; empty if only the other run read it.
  std::string right;
  /// As `diff -u` writes them, without its heading.
  std::vector<std::string> lines;
  std::string why_no_lines;
};

struct FileChanges {
  size_t alike = 0;
  std::vector<FileChange> changes;
};

/// Takes two runs' jobs, from load_launches(). Where each run
/// alone read just one file with some extension, those two are compared.
FileChanges compare_files(Database& database, const Workspace& workspace,
                          const Json& left_jobs, const Json& right_jobs);

}  // namespace ablate

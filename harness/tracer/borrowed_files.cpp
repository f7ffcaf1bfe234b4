#include "harness/tracer/borrowed_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>

#include "harness/inputs/entry.h"
#include "harness/system/descriptor.h"

namespace ablate {

BorrowedFiles::BorrowedFiles(const TraceFiles& files)
    : attempt_(files.attempt) {
  std::ifstream list(files.borrowed());
  for (std::uint64_t inode = 0; list >> inode;) inodes_.insert(inode);
}

void BorrowedFiles::make_own(const std::string& path, bool with_content) const {
  namespace fs = std::filesystem;
  struct stat status{};
  if (inodes_.empty() || !is_within(path, attempt_) ||
      ::lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      !inodes_.contains(status.st_ino))
    return;
  const auto copy = child_path(attempt_, "borrowed.partial");
  if (with_content) {
    fs::copy_file(path, copy, fs::copy_options::overwrite_existing);
    fs::last_write_time(copy, fs::last_write_time(path));
  } else {
    const Descriptor empty(copy, O_WRONLY | O_CREAT | O_TRUNC);
    fs::permissions(copy, fs::status(path).permissions());
  }
  fs::rename(copy, path);
}

}  // namespace ablate

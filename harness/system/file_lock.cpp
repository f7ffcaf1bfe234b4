#include "harness/system/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <system_error>

namespace ablate {

FileLock::FileLock(const std::filesystem::path& path, Mode mode)
    : file_(path, O_RDWR | O_CREAT) {
  take(mode == Mode::kShared ? LOCK_SH : LOCK_EX);
}

bool FileLock::take(int operation) const {
  while (::flock(file_.number(), operation) != 0) {
    if (errno == EWOULDBLOCK) return false;
    if (errno != EINTR) {
      throw std::system_error(
          errno, std::generic_category(),
          "the workspace's file system must support file locks");
    }
  }
  return true;
}

std::optional<FileLock> FileLock::try_exclusive(
    const std::filesystem::path& path) {
  FileLock lock(Descriptor(path, O_RDWR | O_CREAT));
  if (!lock.take(LOCK_EX | LOCK_NB)) return std::nullopt;
  return lock;
}

bool FileLock::is_held(const std::filesystem::path& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.number() < 0) return errno != ENOENT;
  return !FileLock(std::move(file)).take(LOCK_SH | LOCK_NB);
}

}  // namespace ablate

#include "schema/file_stamp.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <ctime>

namespace ablate {

std::string stamp_of(const std::filesystem::path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 ||
      status.st_ctim.tv_sec + 2 > std::time(nullptr)) {
    return {};
  }
  return fmt::format("{}:{}:{}.{}:{}.{}", status.st_ino, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace ablate

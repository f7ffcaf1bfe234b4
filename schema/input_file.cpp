#include "schema/input_file.h"

#include <fmt/format.h>

#include <cstdlib>

#include "common/digest.h"
#include "common/errors.h"
#include "common/files.h"
#include "common/user_folders.h"
#include "schema/file_stamp.h"

namespace ablate {
namespace {

constexpr std::uintmax_t kRememberedFrom = 1 << 20;

std::string remembered_digest(const std::string& path,
                              const std::string& stamp) {
  const auto folder = user_cache_folder() / "digests";
  const auto entry = folder / sha256(path + '\n' + stamp);
  if (std::filesystem::exists(entry)) return read_file(entry);
  auto digest = sha256_of_file(path);
  std::filesystem::create_directories(folder);
  write_file_atomically(entry, digest);
  return digest;
}

}  // namespace

std::string digest_of_input(const std::filesystem::path& path) {
  const bool large = std::filesystem::is_regular_file(path) &&
                     std::filesystem::file_size(path) >= kRememberedFrom;
  const auto stamp = large ? stamp_of(path) : "";
  return stamp.empty() ? sha256_of_file(path) : remembered_digest(path, stamp);
}

InputFile describe_input(const std::filesystem::path& path) {
  if (const auto name = std::filesystem::absolute(path).string();
      as_valid_text(name) != name) {
    throw InputError(fmt::format("the name of {} is not UTF-8; rename it",
                                 as_valid_text(name)));
  }
  InputFile input;
  input.path = std::filesystem::absolute(path).string();
  input.stamp = stamp_of(path);
  input.sha256 = digest_of_input(input.path);
  return input;
}

bool is_unchanged(const InputFile& input) {
  if (!input.stamp.empty() && stamp_of(input.path) == input.stamp) return true;
  return std::filesystem::is_regular_file(input.path) &&
         describe_input(input.path).sha256 == input.sha256;
}

}  // namespace ablate

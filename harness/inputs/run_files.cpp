#include "harness/inputs/run_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <ranges>

#include "common/json.h"

namespace ablate {
namespace {

constexpr std::string_view kOwnFolders[] = {"saved", "work"};

std::string escaped_name(const std::string& name) {
  const auto is_wide = [](unsigned char byte) { return byte >= 0x80; };
  const bool is_text =
      std::ranges::none_of(name, is_wide) || as_valid_text(name) == name;
  std::string escaped;
  for (const unsigned char byte : name) {
    if (byte < ' ' || byte == 0x7f || byte == '\\' ||
        (is_wide(byte) && !is_text)) {
      escaped += fmt::format("\\x{:02x}", byte);
    } else {
      escaped += static_cast<char>(byte);
    }
  }
  return escaped;
}

std::string unescaped_name(std::string_view text) {
  std::string name;
  while (!text.empty()) {
    unsigned char byte = text.front();
    const bool escape =
        text.starts_with("\\x") && text.size() >= 4 &&
        std::from_chars(&text[2], &text[3] + 1, byte, 16).ptr == &text[3] + 1;
    name += escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(escape ? 4 : 1);
  }
  return name;
}

/// Breadth first, so that what is cut is deep.
class FileWalk {
 public:
  FileWalk(const AttemptFolder& attempt, size_t most) : most_(most) {
    for (const auto name : kOwnFolders)
      add(attempt.path / name, std::string(name));
  }

  RunFiles finish() && {
    for (; !folders_.empty(); folders_.pop_front())
      read(folders_.front().first, folders_.front().second);
    std::ranges::sort(found_.files, {}, &RunFile::path);
    return std::move(found_);
  }

 private:
  void add(const std::filesystem::path& path, std::string shown) {
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) {
      if (errno != ENOENT) found_.complete = false;
    } else if (S_ISDIR(status.st_mode)) {
      folders_.emplace_back(path, std::move(shown));
    } else if (S_ISREG(status.st_mode)) {
      found_.files.push_back(
          {std::move(shown), status.st_size, status.st_mtime});
    } else if (S_ISLNK(status.st_mode)) {
      std::error_code gone;
      found_.files.push_back({std::move(shown), 0, status.st_mtime,
                              escaped_name(read_symlink(path, gone))});
    }
  }

  void read(const std::filesystem::path& folder, const std::string& shown) {
    size_t share = std::max<size_t>(1, most_ / 2);
    std::error_code unreadable;
    for (std::filesystem::directory_iterator entry(folder, unreadable), end;
         !unreadable && entry != end; entry.increment(unreadable)) {
      // Folders count too, or a tree of empty ones would have no end.
      if (share-- == 0 || found_.files.size() == most_ || ++seen_ / 4 > most_) {
        found_.complete = false;
        return;
      }
      add(entry->path(), shown + '/' + escaped_name(entry->path().filename()));
    }
    if (unreadable) found_.complete = false;
  }

  size_t most_;
  size_t seen_ = 0;
  std::deque<std::pair<std::filesystem::path, std::string>> folders_;
  RunFiles found_;
};

}  // namespace

RunFiles list_run_files(const AttemptFolder& folder, size_t most) {
  return FileWalk(folder, most).finish();
}

std::optional<Descriptor> open_run_file(const AttemptFolder& folder,
                                        const std::string& path) {
  std::vector<std::string> names;
  for (const auto part : std::views::split(path, '/')) {
    const auto& name =
        names.emplace_back(unescaped_name({part.begin(), part.end()}));
    if (name == ".." || name.find('/') != std::string::npos ||
        name.find('\0') != std::string::npos)
      return std::nullopt;
  }
  if (path != "log" &&
      (names.empty() || std::ranges::count(kOwnFolders, names[0]) == 0))
    return std::nullopt;
  // Name by name from an open folder, since a running job can put a link in the
  // place of anything that was checked beforehand.
  Descriptor file(::open(folder.path.c_str(), O_PATH | O_CLOEXEC));
  for (size_t left = names.size(); const auto& name : names) {
    const int kind =
        --left > 0 ? O_PATH | O_DIRECTORY : O_RDONLY | O_NONBLOCK | O_NOCTTY;
    file = Descriptor(
        ::openat(file.number(), name.c_str(), kind | O_NOFOLLOW | O_CLOEXEC));
  }
  struct stat status{};
  if (::fstat(file.number(), &status) != 0 || !S_ISREG(status.st_mode))
    return std::nullopt;
  return file;
}

}  // namespace ablate

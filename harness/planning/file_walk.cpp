#include "harness/planning/file_walk.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "schema/errors.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxWalkedFiles = 500'000;

const std::set<std::string> kCodeExtensions = {
    ".py",  ".pyx",   ".ipynb", ".sh",  ".bash", ".zsh", ".r",  ".R",  ".jl",
    ".lua", ".pl",    ".rb",    ".js",  ".mjs",  ".cjs", ".ts", ".c",  ".cc",
    ".cpp", ".cxx",   ".cu",    ".cuh", ".h",    ".hpp", ".rs", ".go", ".java",
    ".kt",  ".scala", ".m",     ".f90", ".awk",  ".sql"};
const std::set<std::string> kConfigurationExtensions = {
    ".yaml", ".yml", ".toml",    ".ini",   ".cfg",
    ".conf", ".gin", ".jsonnet", ".jinja", ".j2"};

bool holds_installed_files(const fs::path& folder) {
  const auto name = folder.filename();
  std::error_code unreadable;
  return name == "site-packages" || name == "dist-packages" ||
         name == "node_modules" || name == "__pycache__" ||
         fs::exists(folder / "pyvenv.cfg", unreadable) ||
         fs::exists(folder / "conda-meta", unreadable);
}

}  // namespace

bool is_code(const fs::path& file) {
  return kCodeExtensions.contains(file.extension());
}

bool is_configuration(const fs::path& file) {
  return kConfigurationExtensions.contains(file.extension());
}

bool is_installed(const fs::path& path, const fs::path& project) {
  for (const auto* system : {"/bin", "/sbin", "/usr/bin", "/usr/local/bin",
                             "/dev", "/proc", "/sys"}) {
    if (is_within(path, system) && !is_within(path, "/dev/shm")) return true;
  }
  for (auto folder = path; !is_within(project, folder);
       folder = folder.parent_path()) {
    if (holds_installed_files(folder)) return true;
  }
  return false;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::vector<fs::path> files_below(const fs::path& folder,
                                  const std::set<fs::path>& skipped) {
  std::vector<fs::path> files;
  std::set<fs::path> entered = {fs::canonical(folder)};
  constexpr auto kOptions = fs::directory_options::follow_directory_symlink |
                            fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator entry(folder, kOptions), end;
       entry != end; ++entry) {
    const auto& path = entry->path();
    std::error_code broken_link;
    if (path.filename().string().starts_with('.') || skipped.contains(path)) {
      entry.disable_recursion_pending();
    } else if (entry->is_directory(broken_link)) {
      const bool circular =
          entry->is_symlink() && (is_within(folder, fs::canonical(path)) ||
                                  !entered.insert(fs::canonical(path)).second);
      if (circular || holds_installed_files(path))
        entry.disable_recursion_pending();
    } else if (entry->is_regular_file(broken_link)) {
      files.push_back(path);
    }
    if (files.size() > kMaxWalkedFiles) {
      throw InputError(
          fmt::format("{} holds more than {} files; list what decides the "
                      "result under 'inputs'",
                      folder.string(), kMaxWalkedFiles));
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace ablate

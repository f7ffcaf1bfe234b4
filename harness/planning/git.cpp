#include "harness/planning/git.h"

#include <ranges>

#include "harness/system/process.h"

namespace ablate {
namespace {

std::optional<std::string> ask_git(const std::filesystem::path& folder,
                                   std::vector<std::string> arguments) {
  if (!find_program("git")) return std::nullopt;
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks"});
  auto finished =
      run_to_end({.arguments = std::move(arguments), .directory = folder});
  if (!finished.exit.succeeded()) return std::nullopt;
  return std::move(finished.output);
}

}  // namespace

Json git_state(const std::filesystem::path& folder) {
  const auto commit = ask_git(folder, {"rev-parse", "HEAD"});
  if (!commit) return Json::object();
  const auto changes =
      ask_git(folder, {"status", "--porcelain", "--untracked-files=no"});
  return {{"git_commit", last_line(*commit)}, {"git_dirty", changes != ""}};
}

std::set<std::filesystem::path> git_ignored(
    const std::filesystem::path& folder) {
  const auto listing =
      ask_git(folder, {"ls-files", "-z", "--others", "--ignored",
                       "--exclude-standard", "--directory"})
          .value_or("");
  std::set<std::filesystem::path> ignored;
  for (const auto entry : std::views::split(listing, '\0')) {
    std::string name(entry.begin(), entry.end());
    if (name.ends_with('/')) name.pop_back();
    // A study inside an ignored folder still has sources.
    if (name == ".") return {};
    if (!name.empty()) ignored.insert(folder / name);
  }
  return ignored;
}

}  // namespace ablate

#include "harness/results/file_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "common/files.h"
#include "common/text.h"
#include "harness/queue/input_sets.h"
#include "harness/system/process.h"

namespace ablate {
namespace {

constexpr std::int64_t kLargestDiffed = 1 << 20;
constexpr size_t kMostDiffed = 20;

/// The files that a run's jobs read.
class FilesRead {
 public:
  FilesRead(Database& database, const Workspace& workspace, const Json& jobs)
      : workspace_(workspace) {
    for (const Json& job : jobs) {
      for (auto& file : load_input_sets(database, job["input_sets"])) {
        files_.try_emplace(std::move(file.path),
                           File{std::move(file.sha256), job["snapshot"]});
      }
    }
  }

  auto names() const { return files_ | std::views::keys; }
  bool has(const std::string& name) const { return files_.contains(name); }
  const std::string& digest(const std::string& name) const {
    return files_.at(name).digest;
  }

  /// The path of the snapshot's copy; empty unless it is what the job read.
  std::string copy_of(const std::string& name) {
    const File& file = files_.at(name);
    auto [entry, fresh] = snapshots_.try_emplace(file.snapshot);
    if (fresh) entry->second = Snapshot::open(workspace_.root(), file.snapshot);
    std::optional<Snapshot>& snapshot = entry->second;
    if (!snapshot) return "";
    const Entry* kept = snapshot->index().find(
        (std::filesystem::path(snapshot->layout().directory) / name)
            .lexically_normal());
    return kept != nullptr && kept->value == file.digest
               ? snapshot->copy_of(*kept)
               : "";
  }

 private:
  struct File {
    std::string digest;
    std::string snapshot;
  };

  const Workspace& workspace_;
  std::map<std::string, File> files_;
  std::map<std::string, std::optional<Snapshot>> snapshots_;
};

void diff_copies(const std::string& left, const std::string& right,
                 FileChange& change) {
  for (const std::string& copy : {left, right}) {
    if (copy.empty()) {
      change.why_no_lines = "No copy of it was kept.";
    } else if (look_at(copy).size() > kLargestDiffed) {
      change.why_no_lines = "It is over 1 MiB.";
    } else if (read_file(copy).find('\0') != std::string::npos) {
      change.why_no_lines = "It is not text.";
    }
    if (!change.why_no_lines.empty()) return;
  }
  const Finished diff = run_to_end({{"diff", "-u", left, right}});
  if (diff.exit.signal != 0 || diff.exit.status > 1)
    throw std::runtime_error("diff failed: " + last_line(diff.errors));
  constexpr int kHeadingLines = 2;
  for (const auto line : diff.output | std::views::split('\n') |
                             std::views::drop(kHeadingLines)) {
    if (!line.empty())
      change.lines.push_back(as_valid_text({line.begin(), line.end()}));
  }
  if (change.lines.empty()) change.why_no_lines = "Only the names differ.";
}

/// By extension, the files that one run read and the other did not.
using LoneFiles = std::map<std::string, std::vector<std::string>>;

LoneFiles lone_files(const FilesRead& own, const FilesRead& other) {
  LoneFiles lone;
  for (const std::string& name : own.names()) {
    if (!other.has(name))
      lone[std::filesystem::path(name).extension()].push_back(name);
  }
  return lone;
}

}  // namespace

FileChanges compare_files(Database& database, const Workspace& workspace,
                          const Json& left_jobs, const Json& right_jobs) {
  FilesRead left(database, workspace, left_jobs);
  FilesRead right(database, workspace, right_jobs);
  FileChanges found;
  std::vector<FileChange>& changes = found.changes;
  for (const std::string& name : left.names()) {
    if (!right.has(name)) continue;
    if (left.digest(name) == right.digest(name)) {
      ++found.alike;
    } else {
      changes.push_back({name, name});
    }
  }
  LoneFiles only_left = lone_files(left, right);
  LoneFiles only_right = lone_files(right, left);
  for (auto& [extension, names] : only_left) {
    if (names.size() != 1 || only_right[extension].size() != 1) continue;
    changes.push_back({names[0], only_right[extension][0]});
    names.clear();
    only_right[extension].clear();
  }
  for (size_t diffed = 0; FileChange& change : changes) {
    if (diffed == kMostDiffed) {
      change.why_no_lines =
          fmt::format("Only {} files are shown by line.", kMostDiffed);
      continue;
    }
    diff_copies(left.copy_of(change.left), right.copy_of(change.right), change);
    if (!change.lines.empty()) ++diffed;
  }
  for (const auto& name : only_left | std::views::values | std::views::join)
    changes.push_back({.left = name});
  for (const auto& name : only_right | std::views::values | std::views::join)
    changes.push_back({.right = name});
  return found;
}

}  // namespace ablate

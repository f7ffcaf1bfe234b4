#include "harness/scheduler/saved_state.h"

#include <fmt/format.h>

#include <ranges>

#include "schema/digest.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

/// Keeps modification times, by which trainers often find the newest file.
void copy_tree(const fs::path& from, const fs::path& to) {
  fs::create_directories(to);
  for (const auto& entry : fs::directory_iterator(from)) {
    const auto target = to / entry.path().filename();
    try {
      if (entry.is_symlink()) {
        fs::copy_symlink(entry, target);
      } else if (entry.is_directory()) {
        copy_tree(entry, target);
        fs::last_write_time(target, entry.last_write_time());
      } else if (entry.is_regular_file()) {
        fs::copy_file(entry, target);
        fs::last_write_time(target, entry.last_write_time());
      }
    } catch (const fs::filesystem_error& error) {
      if (error.code() != std::errc::no_such_file_or_directory) throw;
    }
  }
}

}  // namespace

void inherit_saved_state(const Assignment& assignment) {
  constexpr int kMostCopies = 5;
  const auto& folder = assignment.attempt.folder;
  const auto partial = folder.path / "saved.partial";
  fs::create_directories(partial);
  for (const auto& predecessor :
       assignment.predecessors | std::views::reverse) {
    const auto source = predecessor.folder.saved();
    if (!fs::exists(source)) continue;
    // A copy made while a checkpoint was being replaced may hold none.
    std::string copied;
    for (int copy = 0; copy < kMostCopies && copied != folder_stamp(source);
         ++copy) {
      copied = folder_stamp(source);
      fs::remove_all(partial);
      copy_tree(source, partial);
    }
    break;
  }
  fs::rename(partial, folder.saved());
}

void discard_saved_state(std::span<const StoredAttempt> attempts) {
  for (const auto& predecessor : attempts) {
    std::error_code still_being_written;
    fs::remove_all(predecessor.folder.saved(), still_being_written);
    fs::remove_all(predecessor.folder.path / "saved.partial",
                   still_being_written);
  }
}

std::string folder_stamp(const fs::path& folder) {
  std::string listing;
  std::error_code gone;
  for (fs::recursive_directory_iterator entry(folder, gone), end;
       !gone && entry != end; entry.increment(gone)) {
    std::error_code ignored;
    listing += fmt::format(
        "{} {} {}\n", entry->path().string(), entry->file_size(ignored),
        entry->last_write_time(ignored).time_since_epoch().count());
  }
  return sha256(listing);
}

}  // namespace ablate

#include "harness/tracer/router.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace ablate {
namespace {

// A larger file that a job opens for writing is not copied for it first.
constexpr std::int64_t kMostCopiedForWriting = std::int64_t{1} << 30;

bool only_reads(Access access, int flags) {
  return access == Access::kProbe || access == Access::kLook ||
         access == Access::kEnter || access == Access::kExecute ||
         (access == Access::kOpen && (flags & O_ACCMODE) == O_RDONLY &&
          (flags & (O_CREAT | O_TRUNC)) == 0);
}

bool creates(Access access, int flags) {
  return access == Access::kCreate || access == Access::kMakeFolder ||
         access == Access::kReplace ||
         (access == Access::kOpen && (flags & O_CREAT) != 0);
}

bool must_be_new(Access access, int flags) {
  return access == Access::kCreate || access == Access::kMakeFolder ||
         (access == Access::kOpen && (flags & O_CREAT) != 0 &&
          (flags & O_EXCL) != 0);
}

bool discards_content(Access access, int flags) {
  return access == Access::kRemove || access == Access::kReplace ||
         (access == Access::kOpen && (flags & O_TRUNC) != 0);
}

bool uses_content(Access access, int flags) {
  return access == Access::kMoveFrom || access == Access::kLinkFrom ||
         access == Access::kExecute ||
         (access == Access::kOpen && (flags & O_ACCMODE) != O_WRONLY &&
          (flags & O_TRUNC) == 0);
}

bool is_compiled_python(const std::string& path) {
  return name_of(path) == kPythonCache ||
         (name_of(parent_of(path)) == kPythonCache &&
          name_of(path).find(".pyc") != std::string::npos);
}

bool is_for_logging(std::string_view name) {
  return name.starts_with("mlflow") || name == "trainer_state.json" ||
         name.ends_with("_results.json") ||
         name.find("tfevents") != std::string_view::npos;
}

/// A traced program does not get its owner's rights.
void check_needs_no_privilege(const std::string& program) {
  struct stat status{};
  if (::stat(program.c_str(), &status) == 0 &&
      (status.st_mode & S_ISUID) != 0 && status.st_uid != ::geteuid()) {
    throw Unobservable("it starts the set-uid program " + program);
  }
}

}  // namespace

Route Router::route(Access access, const std::string& path, bool follow,
                    int flags) {
  if (access == Access::kOpen && (flags & O_PATH) != 0) access = Access::kLook;
  if (!only_reads(access, flags)) recorder_.flush();
  const auto [node, error, indirect] = overlay_.resolve(path, follow);
  if (node.path.starts_with(events_)) report_.saw_reporter = true;
  report_.saw_logger = report_.saw_logger || is_for_logging(name_of(node.path));
  if (access == Access::kExecute) check_needs_no_privilege(node.path);
  // Refused here, before its target is made the job's own for nothing.
  if (access == Access::kMoveFrom && (error != 0 || !node.entry.exists())) {
    note_absence(node);
    return {error != 0 ? error : ENOENT};
  }
  if (error != 0) {
    if (only_reads(access, flags)) note_absence(node);
    return {node.zone == Zone::kProject || indirect ? error : 0};
  }
  auto route = reach(access, node, flags);
  if (route.path.empty()) route.path = node.path;
  if (route.error == 0 && node.entry.exists())
    before_use(access, node, route.path, flags);
  if (route.path == node.path && !indirect) route.path.clear();
  if (!route.path.empty() && path.ends_with('/')) route.path += '/';
  return route;
}

void Router::before_use(Access access, const Node& node,
                        const std::string& real_path, int flags) {
  if (access == Access::kExecute) {
    packages_.started(node.path);
  } else if (access == Access::kOpen && only_reads(access, flags)) {
    packages_.opened(node.is_in_work() ? real_path : node.path,
                     node.entry.is_file());
  } else if (access == Access::kOpen || access == Access::kModify) {
    borrowed_.make_own(real_path, !discards_content(access, flags));
  }
}

void Router::note_absence(const Node& node) {
  if (node.zone == Zone::kIgnored) return;
  // Below a folder that the job made, the project might one day have it too.
  if (!node.own || (node.is_in_work() && !node.entry.exists() &&
                    !snapshot_.at(node.path).exists())) {
    recorder_.looked_at(node.path, node.entry, node.zone);
  }
}

Route Router::reach(Access access, const Node& node, int flags) {
  if (node.zone == Zone::kIgnored) {
    if (node.entry.is_folder() &&
        (access == Access::kRemove || access == Access::kMoveFrom))
      overlay_.forget_folders();
    return {};
  }
  // Without its cache, Python reads the source, which is what a user edits.
  if (!node.own && is_compiled_python(node.path) &&
      (access == Access::kMakeFolder ||
       (access == Access::kOpen && !node.entry.is_folder()))) {
    return {ENOENT};
  }
  if (!node.entry.exists() && !creates(access, flags)) {
    if (access != Access::kRemove) note_absence(node);
    return {node.zone == Zone::kProject ? ENOENT : 0};
  }
  if (node.own) return reach_own(access, node, flags);
  if (only_reads(access, flags)) return read(access, node);
  return node.zone == Zone::kProject ? write_in_project(access, node, flags)
                                     : write_in_place(access, node, flags);
}

Route Router::reach_own(Access access, const Node& node, int flags) {
  if (node.zone == Zone::kInPlace) {
    // A data loader makes and removes a file for each batch.
    if (access == Access::kRemove && node.entry.is_file())
      overlay_.release(node);
    return {};
  }
  if (uses_content(access, flags)) overlay_.note_origin(node.path);
  if (access == Access::kMakeFolder) recorder_.made_folder(node.path);
  return {0, overlay_.in_work(node.path)};
}

Route Router::read(Access access, const Node& node) {
  const bool in_project = node.zone == Zone::kProject;
  if (node.entry.is_file() && uses_content(access, 0)) {
    // A script learns its own name from the path that it is started by.
    const bool starts = access == Access::kExecute;
    const auto source = recorder_.read(node.path, in_project && !starts);
    return {0, starts && in_project && source != node.path
                   ? overlay_.borrow(node, source)
                   : source};
  }
  recorder_.looked_at(node.path, node.entry, node.zone);
  if (node.entry.is_file()) {
    // Without a copy, the kernel answers from the file as it is now.
    const auto seen = in_project && node.entry.copy.empty()
                          ? recorder_.as_it_is_now(node.path, node.entry)
                          : node.entry;
    if (access == Access::kLook) recorder_.measured(node.path, seen, node.zone);
    const bool as_it_was =
        !in_project && look_at(node.path).stamp == node.entry.stamp;
    return {0, as_it_was ? "" : snapshot_.copy_of(node.entry)};
  }
  if (!in_project) return {};
  if (node.entry.is_folder()) return {0, overlay_.stand_in(node.path)};
  if (look_at(node.path).value == node.entry.value) return {};
  overlay_.take_over(node, true);
  return {0, overlay_.in_work(node.path)};
}

Route Router::write_in_project(Access access, const Node& node, int flags) {
  const auto& entry = node.entry;
  if (access == Access::kMakeFolder && !entry.is_file() && !entry.is_link())
    recorder_.made_folder(node.path);
  if (entry.exists() && must_be_new(access, flags)) return {EEXIST};
  if (entry.kind == Entry::Kind::kSpecial) return {};
  if (entry.exists() && !entry.is_folder() && (flags & O_DIRECTORY) != 0)
    return {ENOTDIR};
  const bool discards = discards_content(access, flags);
  if (entry.is_folder() && access != Access::kMoveFrom) {
    if (!discards) {
      std::filesystem::create_directories(overlay_.in_work(node.path));
      return {0, overlay_.in_work(node.path)};
    }
    if (!overlay_.listing(node.path).empty())
      return {access == Access::kOpen ? EISDIR : ENOTEMPTY};
  }
  if (access == Access::kOpen && !discards && entry.is_file() &&
      entry.size() > kMostCopiedForWriting) {
    return write_in_place(access, node, flags);
  }
  overlay_.take_over(node, !discards && !must_be_new(access, flags));
  return reach_own(access, node, flags);
}

Route Router::write_in_place(Access access, const Node& node, int flags) {
  const auto& entry = node.entry;
  if (entry.kind == Entry::Kind::kSpecial ||
      (entry.exists() && must_be_new(access, flags))) {
    return {};
  }
  if (entry.is_file() && uses_content(access, flags)) {
    // A file that it may write to is used where it is, even if that changed.
    if (!snapshot_.pin_file(node.path)) recorder_.wrote_in_place(node.path);
    recorder_.read(node.path, false);
  }
  // Opened only to append or to touch it, it may still be read as an input.
  if (entry.is_file() && access == Access::kOpen &&
      !discards_content(access, flags) && !snapshot_.layout().lists_inputs) {
    snapshot_.pin_file(node.path);
  }
  const bool replaces = !entry.exists() || access == Access::kMoveFrom ||
                        discards_content(access, flags);
  if (access == Access::kOpen && must_be_new(access, flags)) {
    recorder_.added_in_place(node.path);
  } else if (replaces || (access == Access::kOpen && entry.is_file())) {
    recorder_.wrote_in_place(node.path);
  }
  if (replaces && node.zone == Zone::kInPlace) overlay_.claim(node);
  return {};
}

}  // namespace ablate

#include "harness/scheduler/trained_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/files.h"
#include "harness/inputs/entry.h"
#include "harness/inputs/trace.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

/// A link into the training's folder would let a write reach that.
std::string target_for_evaluation(const std::string& target,
                                  const Lending& lending) {
  return is_within(target, lending.from)
             ? lending.to + target.substr(lending.from.size())
             : target;
}

/// What an earlier attempt of the evaluation left in `own` stays. With
/// `inodes`, files are hard links where the file system allows, and are listed
/// there.
void lend_tree(const fs::path& trained, const fs::path& own,
               const Lending& lending, std::string* inodes) {
  fs::create_directory(own);
  for (const auto& entry : fs::directory_iterator(trained)) {
    const auto target = own / entry.path().filename();
    const auto there = look_at(target);
    struct stat status{};
    ::lstat(entry.path().c_str(), &status);
    if (S_ISDIR(status.st_mode) && (!there.exists() || there.is_folder())) {
      lend_tree(entry, target, lending, inodes);
      fs::last_write_time(target, entry.last_write_time());
    }
    if (there.exists()) continue;
    if (S_ISLNK(status.st_mode))
      fs::create_symlink(
          target_for_evaluation(fs::read_symlink(entry), lending), target);
    if (!S_ISREG(status.st_mode)) continue;
    if (inodes && ::link(entry.path().c_str(), target.c_str()) == 0) {
      *inodes += std::to_string(status.st_ino) + '\n';
    } else {
      // Named last, so that no later attempt takes half a file for its own.
      const auto partial = own / ".ablate-partial";
      fs::copy_file(entry, partial, fs::copy_options::overwrite_existing);
      fs::last_write_time(partial, entry.last_write_time());
      fs::rename(partial, target);
    }
  }
}

void remove_unchanged(const std::string& trained, const std::string& own,
                      const Lending& lending) {
  for (const auto& name : read_names(trained)) {
    const auto source = child_path(trained, name);
    const auto target = child_path(own, name);
    const auto lent = look_at(source);
    const auto now = look_at(target);
    if (lent.kind != now.kind) continue;
    if (now.is_folder()) {
      remove_unchanged(source, target, lending);
      ::rmdir(target.c_str());
    } else if (now.is_file()
                   ? now.size_and_time() == lent.size_and_time()
                   : now.value == target_for_evaluation(lent.value, lending)) {
      ::unlink(target.c_str());
    }
  }
}

}  // namespace

TrainedFiles::TrainedFiles(const Assignment& assignment) {
  const auto& launch = assignment.launch;
  if (launch.runner != kCommandRunner || assignment.needs.empty()) return;
  const auto& training = assignment.needs.front();
  const auto& own = assignment.attempt.folder;
  const TraceFiles traced{own.path};
  lending_ = {training.path, own.path};
  folders_.emplace_back(training.saved(), own.saved());
  if (const auto work = TraceFiles{training.path}.work(); exists(work))
    folders_.emplace_back(work, traced.work());
  // Only the tracer can keep a write from going through a hard link, and a
  // study that lists its inputs may have processes that it does not see.
  const bool may_link = launch.is_traced() && !launch.lists_inputs;
  std::string inodes;
  for (const auto& [trained, borrowed] : folders_)
    lend_tree(trained, borrowed, lending_, may_link ? &inodes : nullptr);
  write_all(
      Descriptor(traced.borrowed(), O_WRONLY | O_CREAT | O_TRUNC).number(),
      inodes, traced.borrowed());
}

TrainedFiles::~TrainedFiles() {
  for (const auto& [trained, own] : folders_) {
    if (look_at(own).is_folder()) remove_unchanged(trained, own, lending_);
  }
}

}  // namespace ablate

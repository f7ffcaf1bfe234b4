#pragma once

#include <filesystem>
#include <string>

namespace ablate {

/// The files of one attempt.
struct AttemptFolder {
  std::filesystem::path path;

  std::filesystem::path job_file() const { return path / "job.json"; }
  std::filesystem::path events() const { return path / "events.jsonl"; }
  std::filesystem::path log() const { return path / "log"; }
  std::filesystem::path saved() const { return path / "saved"; }
  std::filesystem::path usage() const { return path / "usage.jsonl"; }
};

/// Where the database, checkpoints, logs and reports are kept.
class Workspace {
 public:
  /// $ABLATE_HOME, else the nearest .ablate/ of this user's at or above the
  /// current folder, else a new one here.
  static Workspace locate();

  /// Creates the folder, for this user alone, if it is missing.
  explicit Workspace(const std::filesystem::path& root);

  const std::filesystem::path& root() const { return root_; }

  /// A folder in the workspace, created if it is missing.
  std::filesystem::path folder(const std::string& name) const;

  /// The worker's id is part of the name, so that two databases used with one
  /// workspace never write to the same folder.
  AttemptFolder attempt(const std::string& job_key, int number,
                        const std::string& worker_id) const;

 private:
  std::filesystem::path root_;
};

}  // namespace ablate

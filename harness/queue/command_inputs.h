#pragma once

#include <map>

#include "harness/inputs/observation.h"
#include "harness/queue/known_work.h"
#include "harness/system/file_lock.h"
#include "harness/system/workspace.h"

namespace ablate {

/// The files of a study with a `command` as they are now, and how they differ
/// from those that its earlier jobs saw.
class CommandInputs {
 public:
  /// Takes the snapshot. For a `preview`, nothing is copied.
  CommandInputs(Database& database, const Workspace& workspace,
                const ProjectLayout& layout, const std::string& study,
                const std::string& study_file, bool preview);

  /// Saves the snapshot, as the study's latest.
  void store_snapshot(pqxx::work& transaction, std::int64_t study);

  Snapshot& snapshot() { return snapshot_; }

  /// What `inputs` lists for a training or for an evaluation; nothing if the
  /// study has none.
  const StoredObservations& listed(bool for_evaluation) const {
    return for_evaluation ? listed_for_evaluation_ : listed_;
  }

  const std::vector<Difference>& changes_since(const KnownJob& job);

  /// Whether an unfinished job would see the same on the snapshot that it has.
  bool can_stay_on_its_snapshot(const KnownJob& job);

  /// For a job of 0.1.0, which hashed only some files: those of the others that
  /// are older than the job, and so are as it would have seen them.
  InputSet older_files(const KnownJob& job);

  /// By name, the digest of each file that was hashed for a purpose.
  const std::map<std::string, std::string>& hashed() const { return hashed_; }

 private:
  void hash_named_files();
  std::optional<Observations> logged_by(const KnownJob& job);
  std::vector<Difference> compare(const KnownJob& job,
                                  const Observations& observations);
  void add_unlisted_files(const KnownJob& job, const Observations& observations,
                          std::vector<Difference>& found) const;

  Database& database_;
  const Workspace& workspace_;
  FileLock in_use_;  // Keeps `gc` from the copies until the snapshot is saved.
  Snapshot snapshot_;
  std::set<std::string> study_files_;
  StoredObservations listed_;
  StoredObservations listed_for_evaluation_;
  std::map<std::string, std::vector<Difference>> compared_;
  std::map<std::string, bool> alike_;
  std::map<std::string, std::string> hashed_;
};

/// Held shared while a snapshot is made, and exclusively by `gc`.
std::filesystem::path snapshots_lock(const Workspace& workspace);

}  // namespace ablate

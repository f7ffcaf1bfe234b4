#pragma once

#include "harness/database/database.h"
#include "harness/planning/submission.h"
#include "harness/system/workspace.h"

namespace ablate {

struct JobRecord {
  std::int64_t id = 0;
  std::string kind;
  std::string state;
  Launch launch;
  std::optional<AttemptFolder> folder;  // Of its latest attempt.
  /// For the job of a study's `evaluate`, that of what it scores.
  std::optional<AttemptFolder> training;
  InputSet inputs;
  std::vector<std::string> packages;  // Those it loaded, with their versions.
  /// Of its latest attempt: `cpus`, `peak_memory`, `gpu_busy` and `gpu_memory`,
  /// each null if unknown.
  Json usage;
};

/// All that is known of one run, of any version of its study.
struct RunRecord {
  /// `study`, `file`, `version`, `superseded`, `label`, `state`, `error`,
  /// `accepted`, `notes`, `settings` and `scores`.
  Json run;
  std::vector<JobRecord> jobs;
};

/// Where the latest attempt of one of a run's jobs has its files.
struct JobFolder {
  std::int64_t job = 0;
  std::string kind;
  AttemptFolder folder;
};

/// For those of the run's jobs that a worker has started.
std::vector<JobFolder> load_job_folders(Database& database,
                                        const Workspace& workspace,
                                        std::int64_t run);

RunRecord load_run_record(Database& database, const Workspace& workspace,
                          std::int64_t run);

}  // namespace ablate

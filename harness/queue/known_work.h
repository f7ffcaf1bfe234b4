#pragma once

// What the database already holds that bears on a submission.

#include <unordered_map>

#include "harness/database/database.h"
#include "harness/planning/submission.h"

namespace ablate {

struct KnownJob {
  std::int64_t id = 0;
  std::string key;
  std::string recipe;
  std::string state;
  std::vector<std::string> needs;
  bool started = false;  // It has attempts that a new one would go on from.
  bool redone = false;
  bool in_this_study = false;
  bool wanted_elsewhere = false;
  bool pruned = false;  // This study stopped it.

  std::vector<std::string> input_sets;
  std::string lookups;
  std::string directory;
  std::string snapshot;  // Empty for a command that 0.1.0 submitted.
  bool lists_inputs = false;
  Json collect;  // As in Study.

  /// Whether it is the job of a study's `evaluate`.
  bool is_evaluation() const { return !needs.empty() && !snapshot.empty(); }

  bool has_failed() const {
    return state == "failed" || state == "out_of_memory";
  }
  bool has_result() const {
    return state == "succeeded" || state == "diverged";
  }
};

struct KnownRun {
  std::int64_t id = 0;
  bool current = true;
  bool reserved = false;           // It waits for room in a budget of time.
  std::vector<std::int64_t> jobs;  // Sorted, and without the next.
  std::optional<std::int64_t> evaluation;  // The job of `evaluate`.
  std::string accepted_digest;
};

struct KnownWork {
  std::unordered_map<std::int64_t, KnownJob> jobs;
  /// The study's runs, hidden ones too, by their keys.
  std::unordered_map<std::string, KnownRun> runs;
  std::string stamp;  // From work_stamp().
};

/// The study's jobs, and all others that have the recipe of a planned one.
KnownWork load_known_work(Database& database, const std::string& study,
                          const std::vector<Job>& planned);

/// Changes when a job is added or removed, or the study gets a new version.
std::string work_stamp(pqxx::transaction_base& transaction,
                       const std::string& study);

}  // namespace ablate

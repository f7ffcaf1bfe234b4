#pragma once

#include <string>
#include <vector>

#include "harness/queue/command_inputs.h"

namespace ablate {

/// What becomes of runs whose inputs have changed.
enum class OnChange {
  kRedoUnlessAccepted,  // The user has not said.
  kKeep,
  kRedo,
};

/// The job that will stand for one of the plan's.
struct JobChoice {
  std::string key;
  std::vector<std::string> needs;
  const KnownJob* known = nullptr;  // Null if it is new.
  bool stays_on_its_snapshot = false;
  bool needed = false;  // Some run that is not kept has it.

  bool replaced_by_unfinished = false;  // A kept run has another, still to end.

  bool is_done() const {
    return needed ? known && known->has_result() : !replaced_by_unfinished;
  }
};

struct RunChoice {
  const KnownRun* known = nullptr;  // Null if it is new.
  std::vector<size_t> jobs;         // Places in the plan, without the next.
  /// The job of `evaluate`. It is never kept once it is out of date, so that it
  /// can be changed under a training that is.
  std::optional<size_t> evaluation;
  /// Why a training that stays gets another evaluation; empty if it does not.
  std::string evaluation_change;

  /// Why the jobs that it had are out of date; empty if they are not.
  std::string change;
  std::string change_digest;
  bool had_result = false;
  bool had_started = false;
  bool could_be_kept = false;
  bool kept = false;

  bool is_newly_kept() const {
    return kept && known->accepted_digest != change_digest;
  }
};

/// How a submission stands to the work that is already done.
struct Reuse {
  std::unique_ptr<KnownWork> known;
  std::vector<JobChoice> jobs;  // As Plan::jobs.
  std::vector<RunChoice> runs;  // As Plan::runs.

  /// The work that would be set aside and that the user could keep instead: a
  /// sentence for each cause.
  std::vector<std::string> choices() const;
  /// Whether any of that work is finished.
  bool could_keep_results() const;

  /// What becomes of runs that are out of date: a sentence for each cause.
  std::vector<std::string> forecast() const;
  /// The same for the study's history, with the runs that come and go, unless
  /// it is still open how many of them will be made.
  std::vector<std::string> record(bool has_reserve) const;
};

/// `inputs` is null for a built-in runner, whose keys cover their files.
Reuse find_reuse(Database& database, const Submission& submission,
                 CommandInputs* inputs, OnChange on_change);

}  // namespace ablate

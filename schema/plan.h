#pragma once

// What the harness and a runner exchange. `ablate-runner plan` reads a
// PlanRequest on standard input, and writes {"plan": Plan} or {"refusal":
// PlanRefusal} on standard output. `ablate-runner run` is then started once
// for each job, exactly as a user's command is.

#include <cstdint>
#include <string>
#include <vector>

#include "schema/input_file.h"
#include "schema/json.h"

namespace ablate {

/// The exit status of a runner that was asked to stop and saved its state.
constexpr int kExitInterrupted = 75;

struct RequestedRun {
  Json settings;  // Variables are expanded; defaults are not filled in.
  std::int64_t seed = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RequestedRun, settings, seed)

struct PlanRequest {
  std::string runner;
  std::string
      directory;  // The study file's folder, where relative paths start.
  std::vector<RequestedRun> runs;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanRequest, runner, directory, runs)

struct Job {
  std::string key;   // From job_key().
  std::string kind;  // A verb, such as "train" or "evaluate".

  /// The content of $ABLATE_JOB: `settings`, `seed`, and whatever else the
  /// runner needs. The worker adds `needs`, an array with the accepted
  /// $ABLATE_DIR of each job below, in the same order.
  Json payload;
  std::vector<std::string>
      needs;                   // Keys of jobs that come earlier in the plan.
  std::vector<size_t> inputs;  // Places in Plan::input_sets.

  bool scored = false;  // It must report the study's primary metric.
  std::int64_t memory =
      0;            // Estimated peak in bytes, for placement; 0 if unknown.
  double work = 1;  // Relative duration, for the time left.
  std::string precision;  // What the device must support; may be empty.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, key, kind, payload, needs, inputs,
                                   scored, memory, work, precision)

struct PlannedRun {
  Json settings;                  // With defaults filled in.
  std::vector<std::string> jobs;  // Every key it needs, dependencies included.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlannedRun, settings, jobs)

struct Plan {
  std::vector<Job> jobs;         // Each key once.
  std::vector<PlannedRun> runs;  // One for each requested run, in order.
  std::vector<InputSet> input_sets;
  std::vector<std::string> metrics;  // The scores it will report, if known.
  std::vector<std::string> notes;    // Sentences for the user.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, jobs, runs, input_sets, metrics, notes)

/// The harness turns `run` and `setting` into a line of the study file.
struct PlanRefusal {
  size_t run = 0;
  std::vector<std::string> setting;  // Such as {"tasks", "cdr", "train"}.
  std::string message;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanRefusal, run, setting, message)

}  // namespace ablate

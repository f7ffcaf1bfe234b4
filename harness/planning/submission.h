#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "harness/study/grid.h"
#include "harness/study/study.h"
#include "schema/plan.h"

namespace ablate {

/// What a worker needs to start a job.
struct Launch {
  std::string runner;  // A command's arguments are in the payload's `command`.
  std::string directory;
  Json payload;
  double timeout = 0;
  std::int64_t memory_limit = 0;
  Json facts;  // Copied to each attempt.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, runner, directory, payload, timeout,
                                   memory_limit, facts)

struct GridRun {
  size_t cell = 0;
  std::int64_t seed = 0;
  std::string key;  // Names the same run in every submission of its study.
};

/// A study, with every job that it needs.
struct Submission {
  Study study;
  Grid grid;
  std::vector<GridRun> runs;  // Cell by cell; plan.runs matches it.
  Plan plan;
  Json facts;  // The git state of the study's folder.

  /// What its jobs share; each adds its payload.
  Launch launch() const;

  /// The jobs' positions, in the order in which they should start: seed by
  /// seed, so that a whole grid is there early.
  std::vector<size_t> start_order() const;
};

/// What the database knows that tells a command's outputs from its inputs.
struct CommandHistory {
  /// When the same program ran in the same folder: disjoint spans, in order, in
  /// seconds since 1970 by this machine's clock.
  std::vector<std::pair<double, double>> running_times;
  std::set<std::string> former_inputs;
};

/// Given a folder, and the script or program that is run in it.
using HistorySource = std::function<CommandHistory(const std::string& directory,
                                                   const std::string& program)>;

/// Expands the grid and plans its jobs. Hashes inputs, and may download models.
/// A `preview` is for reading, and must not be submitted.
Submission plan_study(Study study, const HistorySource& history,
                      const std::filesystem::path& workspace, bool preview);

/// Names a set of inputs in the database.
std::string digest_of(const InputSet& files);

}  // namespace ablate

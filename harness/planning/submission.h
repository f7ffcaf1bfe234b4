#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/inputs/zones.h"
#include "harness/planning/run_choice.h"
#include "harness/planning/survey.h"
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

  // For a command.
  std::string snapshot;
  bool lists_inputs = false;
  bool isolate = true;
  Json collect;  // As in Study.

  bool is_traced() const { return isolate && !snapshot.empty(); }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Launch, runner, directory,
                                                payload, timeout, memory_limit,
                                                facts, snapshot, lists_inputs,
                                                isolate, collect)

struct GridRun {
  size_t cell = 0;
  std::int64_t seed = 0;
  std::string key;  // Names the same run in every submission of its study.
};

/// A study, with every job that it needs.
struct Submission {
  Study study;
  Grid grid;
  Survey survey;  // Empty if all cells share their seeds, except in a preview.
  /// Cell by cell under `seeds`, and otherwise seed by seed; plan.runs matches.
  std::vector<GridRun> runs;
  Plan plan;
  Json facts;  // The git state of the study's folder.

  std::optional<ProjectLayout> layout;  // For a command.

  /// What its jobs share; each adds its payload and its snapshot.
  Launch launch() const;

  /// The jobs' positions, in the order in which they should start: seed by
  /// seed, so that a whole grid, or a balanced part of it, is there early.
  std::vector<size_t> start_order() const;
};

/// Expands the grid and plans its jobs. The built-in runner hashes inputs, and
/// may download models. A `preview` is for reading, and must not be submitted.
Submission plan_study(Study loaded, const EarlierRuns& earlier, bool preview);

}  // namespace ablate

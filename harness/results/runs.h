#pragma once

// Single runs, and lists of them. docs/dashboard.md describes the JSON.

#include "harness/results/outline.h"
#include "harness/system/workspace.h"

namespace ablate {

struct RunQuery {
  Json levels = Json::object();  // Those that a run must have.
  std::string state;
  std::optional<std::int64_t> seed;
  /// "run", "seed", "state", "test", "validation", or "level." and an axis.
  std::string sort = "run";
  bool descending = false;
  size_t skip = 0;
  size_t count = 0;
};

/// `total`, the number that match, and a page of `runs`.
Json list_runs(Database& database, const Outline& outline,
               const RunQuery& query);

/// A run with its `settings`, `scores`, `jobs` and `attempts`. It is
/// `superseded` if it belongs to an earlier `version` of its study, and
/// its `number` is then not its `run_id`.
Json load_run(Database& database, std::int64_t run);

/// For a query's run `r`, the number that people know it by. A run of an
/// earlier version has an id of its own, but goes by that of the run that
/// replaced it.
constexpr const char* kRunNumberSql = R"sql(coalesce((
    SELECT latest.id FROM run earlier JOIN study held ON held.id = earlier.study_id
    JOIN run latest ON (latest.study_id, latest.key) = (held.version_of, earlier.key)
    WHERE earlier.id = r.id), r.id))sql";

/// Such as "5", or "5, version 1" for a run that is `superseded`.
std::string run_number(const Json& run);

/// `run_id`, `study_id`, `study`, `label`, `state`, `error` and `notes` of
/// those of the runs that the latest version of some study has.
Json load_current_runs(Database& database,
                       const std::vector<std::int64_t>& runs);

/// The `run_id` and `version` of results that this run has replaced.
Json earlier_results(Database& database, std::int64_t run);

struct LogEnd {
  size_t place = 0;  // Among the run's attempts.
  std::string title;
  std::string text;  // As a terminal would be left showing it.
  bool whole = false;
};

/// Of the run's latest attempts that printed anything, in order.
std::vector<LogEnd> load_log_ends(Database& database,
                                  const Workspace& workspace, std::int64_t run);

/// `total` and a page of `examples`; an empty split or task means any.
Json list_examples(Database& database, std::int64_t run,
                   const std::string& split, const std::string& task,
                   size_t skip, size_t count);

/// Throws NotFound unless the latest version of some study has the run.
void require_current_run(Database& database, std::int64_t run);

/// Throws NotFound unless some version of some study has the run.
void require_run(Database& database, std::int64_t run);

}  // namespace ablate

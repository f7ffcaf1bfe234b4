#pragma once

// What two or more runs did differently.

#include <map>

#include "harness/database/database.h"

namespace ablate {

/// By name, each run's value; null where a run has none.
using ValuesByName = std::map<std::string, std::vector<Json>>;

struct PackageVersions {
  /// Whether any were recorded, for each run.
  std::vector<bool> recorded;
  /// Empty if all runs that have a record have the same.
  ValuesByName versions;
};

PackageVersions load_package_versions(Database& database,
                                      const std::vector<std::int64_t>& runs);

/// For each run, its jobs' `kind`, `state`, `runner`, `command` (null for a
/// built-in runner), `directory`, `snapshot`, `input_sets` and `lists_inputs`.
std::vector<Json> load_launches(Database& database,
                                const std::vector<std::int64_t>& runs);

struct OutputQuery {
  std::int64_t left = 0;
  std::int64_t right = 0;
  std::string split;  // Empty for any, as is the task.
  std::string task;
  bool only_differing = false;
  size_t skip = 0;
  size_t count = 0;
};

/// How many examples the `left` and the `right` run have, how many of them are
/// `shared`, and how many of those are `differing`; and a page of shared
/// `examples`, those that differ first. Each has a `left` and a `right`.
Json pair_examples(Database& database, const OutputQuery& query);

}  // namespace ablate

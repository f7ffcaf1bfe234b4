#pragma once

// What a worker and ablate-tracer exchange.

#include <filesystem>
#include <string>

#include "common/json.h"

namespace ablate {

/// The tracer's files in an attempt's folder.
struct TraceFiles {
  std::filesystem::path attempt;

  /// What the job wrote in the project, under the same names.
  std::filesystem::path work() const { return attempt / "work"; }
  std::filesystem::path log() const { return attempt / "reads"; }
  std::filesystem::path report() const { return attempt / "trace.json"; }
  /// A line of JSON for each package that it found, and each that it loaded.
  std::filesystem::path packages() const { return attempt / "packages.jsonl"; }
  /// The inodes of the files that an evaluation has in common with its
  /// training.
  std::filesystem::path borrowed() const { return attempt / "borrowed"; }
};

struct TraceReport {
  int start_errno = 0;  // Why the command could not start.
  std::string fault;    // Why its result cannot be trusted.
  /// It could not be observed. The text says why.
  std::string unobservable;
  /// A file outside the project that it read, and that another job had written.
  std::string others_output;
  /// A file that it read from a folder in the project that it makes for itself.
  std::string leftover;
  /// A process that it observed opened the events file.
  bool saw_reporter = false;
  /// One used MLflow's client, or a file of the kinds that are collected.
  bool saw_logger = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TraceReport, start_errno, fault,
                                   unobservable, others_output, leftover,
                                   saw_reporter, saw_logger)

}  // namespace ablate

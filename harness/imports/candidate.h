#pragma once

// From what a source gave to the runs that a study may take.

#include <functional>

#include "harness/imports/sources/request.h"
#include "harness/imports/sources/source_run.h"
#include "schema/events.h"

namespace ablate::imports {

/// What a study keeps about an imported run, as its job's payload.
struct ImportRecord {
  std::string source;
  std::string id;
  std::string name;
  std::string place;
  Json settings;
  Json tags;
  bool finished = true;
  std::vector<std::string> metrics;  // Of which it has a score.
  std::string digest;                // Of all that is imported.
  std::string scores_digest;         // Of its scores alone.

  bool has_score(const std::string& metric) const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImportRecord, source, id, name, place,
                                   settings, tags, finished, metrics, digest,
                                   scores_digest)

struct Candidate {
  SourceRun run;
  ImportRecord record;
  std::string error;  // Why it counts as failed; empty if it does not.
};

/// Leaves out runs that are not done or are no trainings, and says so in
/// `remarks`. Throws InputError if they finished without the metric.
std::vector<Candidate> candidates_in(std::vector<Source> sources,
                                     const ImportOptions& options,
                                     std::vector<std::string>& remarks);

/// Throws InputError if --metric has a split in its name, as eval/f1 has, and
/// the verdicts would be on the other split.
void check_named_split(const std::string& given_metric,
                       const std::vector<Candidate>& candidates,
                       const ImportOptions& options);

/// Gives `emit` the run's events. They are made anew each time, since they take
/// twenty times the memory of its points.
void emit_events(const SourceRun& run, const ImportOptions& options,
                 const std::function<void(Event)>& emit);

}  // namespace ablate::imports

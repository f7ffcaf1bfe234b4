#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/ingest/collect/collected_events.h"
#include "harness/ingest/collect/collector.h"
#include "harness/queue/queue.h"

namespace ablate {

/// What the study's `collect` asks for, during one attempt. Without that key,
/// it does nothing.
class Collection {
 public:
  /// Starts collecting. It goes on from the curves of the job's attempts before
  /// this one, so it may throw DatabaseUnavailable.
  Collection(Database& database, const Assignment& assignment);

  /// Appends to a predecessor's events what its log files gained after its
  /// worker died. What was there already is repeated, which is harmless.
  static void catch_up(Database& database, const Assignment& assignment,
                       const StoredAttempt& predecessor);

  /// As in Collector.
  void prepare(Environment& environment) const;
  void finish(bool succeeded);

  /// All that the job has logged, once it is finished.
  std::vector<std::string> names() const;

 private:
  Collection(Database& database, const Assignment& assignment,
             const StoredAttempt& attempt, std::string_view rank);

  std::unique_ptr<CollectedEvents> events_;
  std::unique_ptr<Collector> collector_;
};

}  // namespace ablate

#pragma once

#include "harness/ingest/event_tail.h"
#include "harness/queue/queue.h"

namespace ablate {

/// Stores what an attempt's folder says that it used: samples of CPU, memory
/// and GPUs, and packages. Storing them twice changes nothing, so a later
/// attempt can take over from the start.
class UsageFeed {
 public:
  UsageFeed(Database& database, const StoredAttempt& attempt);

  /// Sends all that is new. After DatabaseUnavailable, the next call catches
  /// up.
  void send();

 private:
  void send_samples();
  void send_packages();

  Database& database_;
  AttemptId attempt_;
  EventTail usage_;
  EventTail package_log_;
  Json unsent_samples_ = Json::array();
  /// Whether it was imported, by name, version, source and location.
  std::map<std::array<std::string, 4>, Json> packages_;
  bool packages_unsent_ = false;
};

/// Stores the list of the files that an ended attempt wrote.
void store_run_files(Database& database, const StoredAttempt& attempt);

}  // namespace ablate

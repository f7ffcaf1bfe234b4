#pragma once

#include <mutex>

#include "harness/results/curves.h"
#include "harness/results/report.h"

namespace ablate::dashboard {

/// Keeps the latest few reports, so that a page left open costs little. It
/// makes one at a time, which bounds the server's memory.
class ReportCache {
 public:
  std::shared_ptr<const reports::Report> get(Database& database,
                                             const Outline& outline);

  /// The same without what must not leave the workspace.
  std::shared_ptr<const reports::Report> get_sendable(Database& database,
                                                      const Outline& outline);

  /// The curves of a report that came from here, for as long as it is held.
  std::shared_ptr<StudyCurves> curves(Database& database,
                                      const reports::Report& report,
                                      const ShownName& shown);

 private:
  struct Kept {
    std::string version;
    std::shared_ptr<const reports::Report> report;
    std::shared_ptr<const reports::Report> sendable;
    std::map<const reports::Report*, std::shared_ptr<StudyCurves>> curves;
  };

  Kept& up_to_date(Database& database, const Outline& outline);

  std::mutex mutex_;
  std::map<std::int64_t, Kept> by_study_;
};

}  // namespace ablate::dashboard

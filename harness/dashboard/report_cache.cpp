#include "harness/dashboard/report_cache.h"

namespace ablate::dashboard {

std::shared_ptr<const reports::Report> ReportCache::get(
    Database& database, const Outline& outline) {
  constexpr size_t kMostKept = 3;
  const std::scoped_lock lock(mutex_);
  // Read first: if results arrive during loading, the next request loads again.
  std::string version = outline.digest + results_version(database, outline.id);
  if (!by_study_.contains(outline.id) && by_study_.size() == kMostKept)
    by_study_.clear();
  Kept& kept = by_study_[outline.id];
  if (kept.version != version) {
    kept = {};
    kept.report =
        std::make_shared<reports::Report>(load_report(database, outline));
    kept.version = std::move(version);
  }
  return kept.report;
}

}  // namespace ablate::dashboard

#include "harness/dashboard/report_cache.h"

#include "reports/sections/sendable.h"

namespace ablate::dashboard {

std::shared_ptr<const reports::Report> ReportCache::get(
    Database& database, const Outline& outline) {
  const std::scoped_lock lock(mutex_);
  return up_to_date(database, outline).report;
}

std::shared_ptr<const reports::Report> ReportCache::get_sendable(
    Database& database, const Outline& outline) {
  const std::scoped_lock lock(mutex_);
  Kept& kept = up_to_date(database, outline);
  if (!kept.sendable) {
    kept.sendable = std::make_shared<reports::Report>(
        reports::sendable(*kept.report, {}).first);
  }
  return kept.sendable;
}

std::shared_ptr<StudyCurves> ReportCache::curves(Database& database,
                                                 const reports::Report& report,
                                                 const ShownName& shown) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<StudyCurves> unkept;  // If a later report has replaced it.
  std::shared_ptr<StudyCurves>* place = &unkept;
  for (auto& [study, kept] : by_study_) {
    if (kept.report.get() == &report || kept.sendable.get() == &report)
      place = &kept.curves[&report];
  }
  if (!*place)
    *place = std::make_shared<StudyCurves>(database, report.analysis, shown);
  return *place;
}

ReportCache::Kept& ReportCache::up_to_date(Database& database,
                                           const Outline& outline) {
  constexpr size_t kMostKept = 3;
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
  return kept;
}

}  // namespace ablate::dashboard

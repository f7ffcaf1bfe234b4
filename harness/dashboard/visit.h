#pragma once

#include "harness/dashboard/address.h"
#include "harness/dashboard/http/site.h"
#include "harness/dashboard/report_cache.h"
#include "harness/results/links.h"
#include "harness/system/workspace.h"
#include "reports/sections/redactor.h"

namespace ablate::dashboard {

/// Runs a study's `on_end`, if that is due.
using EndHookRunner = std::function<void(std::int64_t study)>;

/// One request, which its visitor is allowed to make.
///
/// Pages read studies and runs through it. For a reader it leaves out what a
/// report does: see reports/sections/sendable.h. What has no place in a report,
/// such as logs, commands and files, goes under `if (visit.is_owner())`.
struct Visit {
  Database& database;
  const Workspace& workspace;
  ReportCache& reports;
  const Site& site;
  const EndHookRunner& run_end_hook;
  Visitor visitor;
  Address here;
  std::string subject;  // The study or run that the path names.
  std::string part;     // What follows it in the path.

  bool is_owner() const { return visitor.role == Role::kOwner; }
  bool may_see(const std::string& study) const {
    return visitor.study.empty() || visitor.study == study;
  }
  /// Takes a path as the table of routes has it.
  bool may_open(std::string_view route) const;

  /// Throws Forbidden if the visitor's link is for another study.
  void require_sight_of(std::int64_t run_id) const;

  std::int64_t run() const { return whole_number(subject, "a run"); }

  Outline outline() const { return outline(subject); }
  Outline outline(const std::string& study) const;
  std::shared_ptr<const reports::Report> report() const;

  /// As ablate::load_run and ablate::list_studies.
  Json load_run(std::int64_t run_id) const;
  Json list_studies() const;

  /// For a reader, takes paths and credentials out of each text within it.
  Json sendable(Json value) const;

  /// For a reader, redacts the `levels` of a run of `shown`, which came from
  /// outline(), and cuts its `error` to Ablate's own words.
  void make_sendable(Json& run_row, const Outline& shown) const;

  /// It knows the variables of every study, since a page may show several.
  const reports::Redactor& redactor() const;

  mutable std::optional<reports::Redactor> made_redactor;  // On first use.
};

/// The visitor's link does not open this.
class Forbidden : public InputError {
 public:
  Forbidden() : InputError("This link does not open that address.") {}
  explicit Forbidden(const std::string& why) : InputError(why) {}
};

class EarlierVersion : public Forbidden {
 public:
  EarlierVersion()
      : Forbidden(
            "That address names a run of an earlier version of the study. A "
            "read-only link opens only the latest version.") {}
};

/// Such as {"rank": 8}, with the values that the database has, although
/// `results` may be redacted.
Json stored_levels(const reports::Results& results,
                   const reports::Levels& levels);

}  // namespace ablate::dashboard

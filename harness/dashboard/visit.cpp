#include "harness/dashboard/visit.h"

#include <fmt/format.h>

#include "harness/dashboard/routes.h"
#include "harness/database/database.h"
#include "harness/results/provenance.h"
#include "harness/results/runs.h"
#include "reports/sections/report_json.h"
#include "reports/sections/sendable.h"

namespace ablate::dashboard {
namespace {

/// So that a field that is added later stays the owner's.
Json only_fields(const Json& object, std::initializer_list<const char*> names) {
  Json kept = Json::object();
  for (const char* name : names) {
    if (object.contains(name)) kept[name] = object[name];
  }
  return kept;
}

void cut_error(const Visit& visit, Json& row) {
  if (!row.contains("error") || row["error"].is_null()) return;
  const std::string words =
      reports::sendable_error(visit.redactor(), row["state"], row["error"]);
  row["error"] = words.empty() ? Json() : Json(words);
}

}  // namespace

bool Visit::may_open(std::string_view route) const {
  const Route* found = find_route(route, Method::kGet);
  return found != nullptr && found->admits(visitor.role);
}

void Visit::require_sight_of(std::int64_t run_id) const {
  if (visitor.study.empty()) return;
  const auto found = database.exec(
      "SELECT superseded FROM run r JOIN study s ON s.id = r.study_id "
      "WHERE r.id = $1 AND split_part(s.name, '/', 1) = $2",
      pqxx::params{run_id, visitor.study});
  if (found.empty()) throw Forbidden();
  if (found[0][0].as<bool>()) throw EarlierVersion();
}

Outline Visit::outline(const std::string& study) const {
  if (!may_see(study)) throw Forbidden();
  Outline found = load_outline(database, study);
  if (is_owner()) return found;
  const reports::Redactor own(std::filesystem::path(found.file).parent_path(),
                              private_variables(found.source));
  found.results = reports::sendable_results(own, std::move(found.results));
  found.file = own.path(found.file);
  found.source.clear();
  return found;
}

std::shared_ptr<const reports::Report> Visit::report() const {
  const Outline whole = load_outline(database, subject);
  return is_owner() ? reports.get(database, whole)
                    : reports.get_sendable(database, whole);
}

Json Visit::load_run(std::int64_t run_id) const {
  require_sight_of(run_id);
  Json whole = ablate::load_run(database, run_id);
  if (is_owner()) return whole;
  if (whole["superseded"]) throw EarlierVersion();
  const Outline shown = outline(whole["study"]);
  Json sent = only_fields(whole, {"study", "run_id", "seed", "levels", "state",
                                  "error", "jobs", "attempts", "superseded"});
  make_sendable(sent, shown);
  sent["scores"] = sendable(whole["scores"]);
  sent["notes"] = sendable(whole.value("notes", Json::array()));
  sent["settings"] = reports::sendable_settings(redactor(), whole["settings"]);
  std::string label;
  for (const reports::Axis& axis : shown.results.axes) {
    if (!sent["levels"].contains(axis.name)) continue;
    const Json& level = sent["levels"][axis.name];
    label += fmt::format("{}={} ", axis.name, display(level));
    if (sent["settings"].contains(axis.name))
      sent["settings"][axis.name] = level;
  }
  sent["label"] = label + "seed=" + display(sent["seed"]);
  for (Json& job : sent["jobs"]) {
    job = only_fields(job, {"job_id", "kind", "state", "chosen_step"});
    job["imported_from"] = nullptr;
  }
  for (Json& attempt : sent["attempts"]) {
    attempt =
        only_fields(attempt, {"job_id", "attempt", "state", "host",
                              "started_at", "seconds", "peak_memory", "error"});
    cut_error(*this, attempt);
    attempt["warning"] = nullptr;
    attempt["facts"] = Json::object();
  }
  return sent;
}

Json Visit::list_studies() const {
  Json all = ablate::list_studies(database);
  if (is_owner()) return all;
  Json seen = Json::array();
  for (Json& study : all) {
    if (!may_see(study["study"])) continue;
    study["file"] = std::filesystem::path(display(study["file"])).filename();
    seen.push_back(std::move(study));
  }
  return seen;
}

Json Visit::sendable(Json value) const {
  if (is_owner()) return value;
  return redactor().value(value);
}

void Visit::make_sendable(Json& run_row, const Outline& shown) const {
  if (is_owner()) return;
  run_row["levels"] = reports::levels_json(
      shown.results, LevelIndex(shown.results.axes)(run_row["levels"]));
  cut_error(*this, run_row);
}

const reports::Redactor& Visit::redactor() const {
  if (!made_redactor) {
    const auto sources = database.exec(
        "SELECT concat(string_agg(source, ' ')) FROM study "
        "WHERE strpos(source, '${') > 0");
    made_redactor.emplace("",
                          private_variables(sources[0][0].as<std::string>()));
  }
  return *made_redactor;
}

Json stored_levels(const reports::Results& results,
                   const reports::Levels& levels) {
  Json object = Json::object();
  for (size_t i = 0; i < levels.size(); ++i) {
    const reports::Axis& axis = results.axes[i];
    if (levels[i] != reports::kNoLevel)
      object[axis.name] = axis.stored_levels()[levels[i]];
  }
  return object;
}

}  // namespace ablate::dashboard

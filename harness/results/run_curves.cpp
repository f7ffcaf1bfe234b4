#include "harness/results/run_curves.h"

#include <algorithm>

#include "harness/results/runs.h"

namespace ablate {
namespace {

/// The run's number, and what tells it from the others.
std::string label_among(const Json& run, const Json& runs) {
  const auto differs = [&](const Json::json_pointer& field) {
    return std::ranges::any_of(runs, [&](const Json& other) {
      return !other.contains(field) || other[field] != run[field];
    });
  };
  std::string label = "run " + run_number(run);
  const char* separator = ": ";
  const auto add = [&](const std::string& text) {
    label += std::exchange(separator, ", ") + text;
  };
  if (differs("/study"_json_pointer)) add(display(run["study"]));
  for (const auto& [axis, level] : run["levels"].items()) {
    if (differs("/levels"_json_pointer / axis))
      add(axis + "=" + display(level));
  }
  if (differs("/seed"_json_pointer)) add("seed=" + display(run["seed"]));
  if (is_failure(display(run["state"])) || is_left_out(display(run["state"])))
    label += " (" + reports::state_words(run["state"]) + ")";
  return label;
}

}  // namespace

RunCurves::RunCurves(Database& database, const std::vector<std::int64_t>& runs,
                     const ShownName& shown,
                     const std::function<void(Json&)>& redact)
    : database_(database), one_run_(runs.size() == 1) {
  Json found =
      database.rows(std::string("SELECT ") + kRunNumberSql + R"sql( AS number,
        r.id AS run_id, split_part(s.name, '/', 1) AS study, s.version, superseded,
        levels, seed, state, (
        SELECT json_agg(j ORDER BY id) FROM (
          SELECT id, kind FROM run_job JOIN job ON id = job_id WHERE run_id = r.id) AS j) AS jobs
      FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted (id, turn),
        LATERAL (SELECT * FROM current_run WHERE id = wanted.id LIMIT 1) AS r
      JOIN study s ON s.id = r.study_id ORDER BY turn)sql",
                    pqxx::params{runs});
  for (Json& run : found) redact(run);
  std::vector<std::int64_t> jobs;
  for (const Json& run : found) {
    if (!one_run_) lines_.push_back({label_among(run, found), run["run_id"]});
    for (const Json& job : run["jobs"]) {
      if (one_run_) {
        lines_.push_back(
            {run["jobs"].size() == 1
                 ? ""
                 : display(job["kind"]) + " job " + display(job["id"]),
             run["run_id"]});
      }
      lines_.back().jobs.push_back(job["id"]);
      jobs.push_back(job["id"]);
    }
  }
  metrics_ = logged_metrics(database, jobs, shown);
}

reports::Curve RunCurves::curve(const Line& line, const LoggedMetric& metric,
                                const reports::CurveView& view) const {
  reports::CurveBuilder builder(std::max(view.from, metric.first_step),
                                std::min(view.to, metric.last_step));
  read_buckets(database_, line.jobs, metric, view,
               [&](size_t, std::span<const reports::Bucket> buckets) {
                 builder.add({line.run}, buckets);
               });
  std::string label = line.label;
  if (one_run_ && metric.one_of_several && !metric.task.empty())
    label = metric.shown_task + (label.empty() ? "" : ", ") + label;
  return coarsened(cropped(std::move(builder).finish(label), view), view.points,
                   view.log_steps);
}

std::vector<reports::CurveChart> RunCurves::charts(
    const std::vector<LoggedMetric>& metrics,
    const reports::CurveView& view) const {
  std::vector<reports::CurveChart> charts;
  size_t drawn = 0;
  for (const LoggedMetric& metric : metrics) {
    const std::string title = one_run_ ? metric.family() : metric.title();
    if (charts.empty() || charts.back().metric != title) {
      if (drawn > 0 && drawn + lines_.size() > reports::kMostCurves) break;
      charts.push_back({title});
      if (!one_run_ && metric.one_of_several)
        charts.back().task = metric.shown_task;
    }
    for (const Line& line : lines_) {
      reports::Curve own = curve(line, metric, view);
      drawn += one_run_ && own.empty() ? 0 : 1;
      // One without points keeps its place, and so its colour in every view.
      charts.back().curves.push_back(std::move(own));
    }
  }
  return charts;
}

}  // namespace ablate

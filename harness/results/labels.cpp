#include "harness/results/labels.h"

#include <unistd.h>

#include "common/errors.h"
#include "harness/queue/labels.h"
#include "harness/queue/status.h"
#include "harness/results/points.h"
#include "harness/study/labels.h"
#include "harness/study/study.h"
#include "harness/system/console.h"
#include "reports/stats/labels.h"

namespace ablate {
namespace {

reports::Title stored_title(const Json& label, const std::string& plain) {
  return {label.value("text", plain), label.value("latex", "")};
}

void apply_axis_labels(const Json& labels, reports::Axis& axis) {
  const Json none = Json::object();
  if (const Json axes = labels.value("axes", none); axes.contains(axis.name))
    axis.label = stored_title(axes[axis.name], axis.name);
  const Json levels = labels.value("levels", none).value(axis.name, none);
  if (levels.empty()) return;
  // By value, since the database may spell a number in another way.
  std::map<Json, const Json*> by_level;
  for (const auto& [level, label] : levels.items())
    by_level[Json::parse(level)] = &label;
  for (int place = 0; const Json& level : axis.levels) {
    if (const auto found = by_level.find(level); found != by_level.end())
      axis.level_labels[place] = stored_title(*found->second, display(level));
    ++place;
  }
}

std::vector<std::string> logged_names(Database& database, std::int64_t study) {
  std::vector<std::int64_t> jobs;
  for (const auto row : database.exec(R"sql(
           SELECT DISTINCT job_id FROM run r JOIN run_job ON run_id = r.id
           WHERE r.study_id = $1 AND r.current)sql",
                                      pqxx::params{study})) {
    jobs.push_back(row[0].as<std::int64_t>());
  }
  std::vector<std::string> names;
  for (const LoggedMetric& metric : logged_metrics(database, jobs))
    names.push_back(metric.name);
  return names;
}

/// Until every run has ended, any task or metric may yet be reported.
void check_score_labels(Database& database, const Outline& outline,
                        const Yaml& labels) {
  if (!labels.find("tasks") && !labels.find("metrics")) return;
  const Json states = run_states(database, outline.id);
  if (!states.contains("succeeded") || states.contains("queued") ||
      states.contains("running")) {
    return;
  }
  const auto names = load_score_names(database, outline.id);
  std::map<std::string, std::string> tasks{{reports::kMeanTask, "Mean"}};
  for (const std::string& task : names.tasks) tasks[task] = task;
  check_labelled_names(labels, "tasks", tasks);
  if (!labels.find("metrics")) return;
  std::map<std::string, std::string> metrics;
  for (const auto& list :
       {names.metrics, names.criteria, logged_names(database, outline.id)}) {
    for (const std::string& name : list)
      metrics[name] = reports::metric_title(name);
  }
  check_labelled_names(labels, "metrics", metrics);
}

Json checked_labels(Database& database, const Outline& outline,
                    const Yaml& document, const Yaml* labels) {
  AxisLevels axes;
  for (const reports::Axis& axis : outline.results.axes)
    axes[axis.name] = axis.levels;
  add_written_axes(document, axes);
  Json read = read_labels(labels, axes);
  if (labels) check_score_labels(database, outline, *labels);
  return read;
}

Json name_in(const Yaml& document) {
  const Yaml* name = document.find("name");
  return name ? name->to_json() : Json();
}

}  // namespace

void apply_labels(const Json& labels, reports::Results& results) {
  for (reports::Axis& axis : results.axes) apply_axis_labels(labels, axis);
  const Json tasks = labels.value("tasks", Json::object());
  for (const auto& [task, label] : tasks.items())
    results.task_labels[task] = stored_title(label, task);
  const Json metrics = labels.value("metrics", Json::object());
  for (const auto& [metric, label] : metrics.items()) {
    results.metric_labels[metric] =
        stored_title(label, reports::metric_title(metric));
    if (label.contains("goal"))
      results.goals[metric] = label["goal"] == "min" ? Goal::kMin : Goal::kMax;
  }
}

void load_labels_from(Database& database, const Outline& outline,
                      const std::filesystem::path& file) {
  const Yaml document = read_study_document(file);
  const Yaml* labels = document.find("labels");
  // A file of labels alone need not have that key.
  const Json read = labels ? checked_labels(database, outline, document, labels)
                           : checked_labels(database, outline, {}, &document);
  database.exec("UPDATE study SET labels = $2 WHERE id = $1",
                pqxx::params{outline.id, to_text(read)});
}

void reload_labels(Database& database, const Outline& outline) {
  std::error_code gone;
  if (outline.results.design.imported ||
      !std::filesystem::is_regular_file(outline.file, gone) ||
      ::access(outline.file.c_str(), R_OK) != 0) {
    return;
  }
  Yaml document;
  try {
    document = read_study_document(outline.file);
    if (!document.is_map() ||
        name_in(document) != name_in(parse_yaml(outline.source, outline.file)))
      return;
  } catch (const InputError& error) {
    say(std::string(error.what()) +
        "\nThe report has the labels that were last read.");
    return;
  }
  const Json read =
      checked_labels(database, outline, document, document.find("labels"));
  database.transact([&](pqxx::work& transaction) {
    store_file_labels(transaction, outline.id, read);
  });
}

void check_submitted_labels(Database& database, const Outline& outline) {
  if (outline.source.find("labels") == std::string::npos) return;
  const Yaml document = parse_yaml(outline.source, outline.file);
  if (const Yaml* labels = document.find("labels"))
    check_score_labels(database, outline, *labels);
}

reports::ScoreNames load_score_names(Database& database, std::int64_t study) {
  const Json found = database.rows(R"sql(
      WITH named AS (
        SELECT DISTINCT task, metric FROM run r JOIN chosen_score ON run_id = r.id
        WHERE r.study_id = $1 AND r.current AND split IN ('test', 'validation'))
      SELECT ARRAY(SELECT task FROM named GROUP BY task
          ORDER BY (latest.labels->'tasks'->task->>'place')::int, task COLLATE "C") AS tasks,
        ARRAY(SELECT DISTINCT metric COLLATE "C" FROM named ORDER BY 1) AS metrics,
        jsonb_path_query_array(s.criteria, '$[*].name') AS criteria
      FROM study s JOIN study latest ON latest.id = coalesce(s.version_of, s.id)
      WHERE s.id = $1)sql",
                                   pqxx::params{study})[0];
  reports::ScoreNames names;
  found["tasks"].get_to(names.tasks);
  found["metrics"].get_to(names.metrics);
  found["criteria"].get_to(names.criteria);
  return names;
}

}  // namespace ablate

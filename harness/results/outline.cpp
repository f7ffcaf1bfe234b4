#include "harness/results/outline.h"

#include "harness/database/database.h"
#include "harness/queue/designs.h"
#include "harness/queue/pruning.h"
#include "harness/queue/status.h"
#include "harness/results/labels.h"
#include "schema/events.h"

namespace ablate {
namespace {

reports::Role role_in(const Json& study, const Json& axis) {
  const auto lists = [&](const char* key) {
    return std::ranges::count(study[key], axis) > 0;
  };
  if (lists("tuned_axes")) return reports::Role::kTuned;
  return lists("by_axes") ? reports::Role::kBy : reports::Role::kCompared;
}

void read_import(Database& database, const Json& row, Outline& outline) {
  using Kind = reports::Design::Kind;
  reports::Design& design = outline.results.design;
  reports::Imported& imported = design.imported.emplace();
  row["imported"]["confounded"].get_to(imported.confounded);
  row["imported"]
      .value("level_groups", Json::object())
      .get_to(imported.level_groups);
  row["imported"]["uncompared"].get_to(imported.uncompared);
  row["imported"]["unseeded"].get_to(imported.unseeded);
  if (!outline.results.seeds.empty()) return;
  row["seeds"].get_to(outline.results.seeds);
  row["cells"].get_to(design.cells);
  design.kind = design.cells.empty() ? Kind::kRepeats : Kind::kBudget;
  outline.cells = std::max(design.cells.size(),
                           database
                               .exec("SELECT count(DISTINCT levels) FROM run "
                                     "WHERE study_id = $1 AND current",
                                     pqxx::params{outline.id})[0][0]
                               .as<size_t>());
}

void read_design(Database& database, Outline& outline) {
  const Json found = database.rows(R"sql(
      SELECT repeats, cells, looks, imported, made.* FROM design, LATERAL (
        SELECT count(*) AS made, coalesce(array_agg(DISTINCT seed), '{}') AS seeds
        FROM run WHERE study_id = $1 AND current) AS made
      WHERE study_id = $1)sql",
                                   pqxx::params{outline.id});
  if (found.empty()) return;
  const Json& row = found[0];
  if (!row["imported"].is_null()) return read_import(database, row, outline);
  reports::Design& design = outline.results.design;
  const size_t runs = row["made"];
  row["seeds"].get_to(outline.results.seeds);
  for (const size_t look : row["looks"]) {
    if (look < runs) design.earlier_looks.push_back(look);
  }
  if (row["repeats"].is_null()) {
    design.kind = reports::Design::Kind::kBudget;
    row["cells"].get_to(design.cells);
    outline.cells = design.cells.size();
  } else {
    design.kind = reports::Design::Kind::kRepeats;
    outline.cells = runs / row["repeats"].get<size_t>();
  }
}

Json running_json(const RunningJob& job) {
  auto values = Json::array();
  for (const auto& [metric, value] : job.values)
    values.push_back({{"metric", metric}, {"value", number_to_json(value)}});
  return {{"job", job.label},           {"job_id", job.id},
          {"run_id", job.run},          {"host", job.host},
          {"seconds", job.seconds},     {"silent_seconds", job.silent_seconds},
          {"step", job.step},           {"total_steps", job.total_steps},
          {"values", std::move(values)}};
}

}  // namespace

Outline load_outline(Database& database, const std::string& study) {
  const Json found = database.rows(R"sql(
      SELECT *, md5(s::text) AS digest,
        (SELECT count(*) FROM run WHERE study_id = s.id AND current)
        / greatest(cardinality(seeds), 1) AS cells,
        split_part(name, '/', 1) AS study,
        (SELECT version FROM study WHERE id = coalesce(s.version_of, s.id)) AS versions,
        (SELECT labels FROM study WHERE id = coalesce(s.version_of, s.id)) AS latest_labels
      FROM study s WHERE name = $1)sql",
                                   pqxx::params{study});
  if (found.empty()) refuse_unknown_study(database, study);
  const Json& row = found[0];
  Outline outline;
  row["id"].get_to(outline.id);
  row["file"].get_to(outline.file);
  row["source"].get_to(outline.source);
  row["cells"].get_to(outline.cells);
  row["digest"].get_to(outline.digest);
  reports::Results& results = outline.results;
  results.study = row["study"];
  results.version = row["version"];
  results.versions = row["versions"];
  results.metric = row["metric"];
  results.maximise = row["goal"] == "max";
  if (row["runner"] == "dialogue") results.resampled = "dialogue";
  if (row["margin"].is_number()) results.margin = row["margin"].get<double>();
  row["seeds"].get_to(results.seeds);
  row["notes"].get_to(results.notes);
  if (row["prune"] == true)
    results.pruning_obstacles = pruning_obstacles(database, outline.id);
  for (const Json& axis : row["axes"]) {
    results.axes.push_back({axis["name"],
                            axis["levels"].get<std::vector<Json>>(),
                            role_in(row, axis["name"])});
  }
  apply_labels(row["latest_labels"], results);
  const LevelIndex index(results.axes);
  for (const Json& cell : row["excluded"]) {
    results.excluded.push_back(
        {index(cell["levels"]),
         cell["reason"].is_null() ? "" : display(cell["reason"])});
  }
  read_design(database, outline);
  return outline;
}

LevelIndex::LevelIndex(const std::vector<reports::Axis>& axes) {
  for (const reports::Axis& axis : axes) {
    std::map<Json, int>& places =
        places_.emplace_back(axis.name, std::map<Json, int>()).second;
    for (int place = 0; const Json& level : axis.stored_levels())
      places.emplace(level, place++);
  }
}

reports::Levels LevelIndex::operator()(const Json& levels) const {
  reports::Levels found(places_.size(), reports::kNoLevel);
  for (size_t axis = 0; axis < places_.size(); ++axis) {
    const auto& [name, places] = places_[axis];
    const auto level = levels.find(name);
    if (level == levels.end()) continue;
    if (const auto place = places.find(*level); place != places.end()) {
      found[axis] = place->second;
    }
  }
  return found;
}

std::string results_version(Database& database, std::int64_t study) {
  return database
      .exec(R"sql(
          SELECT concat(sum(hashtextextended(concat_ws(' ', r.id, r.cancelled, r.discarded,
              r.pruned, r.notes, rj.settled,
              rj.flaw, j.id, j.state, j.attempt), 0)))
          FROM run r JOIN run_job rj ON rj.run_id = r.id JOIN job j ON j.id = rj.job_id
          WHERE r.study_id = $1 AND r.current)sql",
            pqxx::params{study})[0][0]
      .as<std::string>();
}

Json list_studies(Database& database) {
  return database.rows(R"sql(
      SELECT name AS study, metric, file, queued_at, (
        SELECT coalesce(jsonb_object_agg(state, runs), '{}') FROM (
          SELECT state, count(*) AS runs FROM current_run WHERE study_id = s.id
          GROUP BY state) AS counted) AS states
      FROM study s WHERE version_of IS NULL ORDER BY queued_at DESC)sql");
}

Json load_running_jobs(Database& database, std::int64_t run) {
  auto jobs = Json::array();
  for (const RunningJob& job : running_jobs(database, std::nullopt, run))
    jobs.push_back(running_json(job));
  return jobs;
}

Json load_progress(Database& database, std::int64_t study) {
  Json found{{"states", run_states(database, study)},
             {"seconds_left", nullptr},
             {"overdue", false},
             {"in_slurm", 0}};
  if (const auto spent = time_spent(database, study)) found["budget"] = *spent;
  for (const char* list : {"running", "lost", "workers", "problems"})
    found[list] = Json::array();
  if (!found["states"].contains("queued") &&
      !found["states"].contains("running"))
    return found;

  const Progress progress = progress_of(database, study);
  found["seconds_left"] = progress.left.seconds;
  found["overdue"] = progress.left.overdue;
  for (size_t i = 0; const RunningJob& job : progress.running) {
    Json& described = found["running"].emplace_back(running_json(job));
    described["seconds_left"] = progress.left.of_running[i++];
  }
  found["lost"] = database.rows(
      R"sql(
      SELECT a.host, a.error, count(*) AS jobs
      FROM attempt a JOIN job j ON (j.id, j.attempt) = (a.job_id, a.number)
      WHERE a.state = 'lost' AND j.state = 'queued' AND )sql" +
      jobs_of(study, "j.id") + " GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10");
  found["problems"] = placement_problems(database, study);
  found["in_slurm"] = count_takers(database, study).in_slurm;
  found["workers"] = database.rows(R"sql(
      SELECT host, pid, cpus, jsonb_array_length(gpus) AS gpus, memory,
        (SELECT count(*) FROM attempt WHERE worker_id = w.id AND state = 'running') AS jobs
      FROM live_worker w WHERE coalesce(only_study, $1) = $1
      ORDER BY host, pid)sql",
                                   pqxx::params{study});
  return found;
}

}  // namespace ablate

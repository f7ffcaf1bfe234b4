#include "harness/queue/running_jobs.h"

#include <algorithm>

#include "schema/goal.h"

namespace ablate {
namespace {

// The recursion hops along the index from one metric to the next, so the time
// does not depend on the number of points.
constexpr const char* kLatestValues = R"sql(
    WITH RECURSIVE name AS (
      SELECT min(metric) AS metric, 1 AS place FROM point WHERE job_id = $1
      UNION ALL
      SELECT (SELECT min(metric) FROM point WHERE job_id = $1 AND metric > name.metric), place + 1
      FROM name WHERE metric IS NOT NULL AND place < 200)
    SELECT * FROM (
      SELECT metric, false AS is_score, step, value FROM name, LATERAL (
        SELECT step, value, attempt FROM point WHERE job_id = $1 AND metric = name.metric
        ORDER BY step DESC LIMIT 1) AS latest
      WHERE attempt = $2
      UNION ALL (
      SELECT DISTINCT ON (task, metric)
        concat_ws(' ', split, nullif(task, 'main'), metric) COLLATE "C", true, step, value
      FROM score
      WHERE job_id = $1 AND attempt = $2 AND split = 'validation' AND step <> final_step()
      ORDER BY task, metric, step DESC)) AS found
    ORDER BY metric <> 'loss', metric NOT ILIKE '%loss%', NOT is_score, metric)sql";

// Points arrive in batches that share a time, so the pace is taken from the end
// of the attempt's first batch to the end of its last.
constexpr const char* kPace = R"sql(
    WITH own AS NOT MATERIALIZED (
      SELECT step, logged_at FROM point WHERE job_id = $1 AND metric = $3 AND attempt = $2
    ), second_batch AS MATERIALIZED (
      SELECT step FROM own WHERE logged_at > (SELECT logged_at FROM own ORDER BY step LIMIT 1)
      ORDER BY step LIMIT 1)
    SELECT extract(epoch FROM last.logged_at - base.logged_at) / (last.step::numeric - base.step),
      extract(epoch FROM now() - last.logged_at)
    FROM (SELECT * FROM own ORDER BY step DESC LIMIT 1) AS last,
      (SELECT * FROM own WHERE step < (TABLE second_batch) ORDER BY step DESC LIMIT 1) AS base
    WHERE last.logged_at > base.logged_at)sql";

void read_steps(Database& database, int attempt, RunningJob& job) {
  const auto latest =
      database.exec(kLatestValues, pqxx::params{job.id, attempt});
  // Some curves count epochs; the one that has come furthest counts steps.
  std::optional<std::int64_t> furthest;
  for (const auto& [metric, is_score, step, value] :
       latest.iter<std::string, bool, std::int64_t, double>()) {
    job.values.push_back({metric, value});
    job.step = std::max(step, job.step.value_or(step));
    if (is_score || furthest >= step) continue;
    furthest = step;
    job.stepping_curve = metric;
  }
  std::ranges::stable_partition(job.values, [](const LatestValue& logged) {
    return goal_of(logged.metric).has_value();
  });
  if (!furthest || furthest < job.step) {
    // A score has no time of its own, so only the attempt's start is known.
    if (attempt == 1 && job.step > 0)
      job.seconds_per_step = job.seconds / static_cast<double>(*job.step);
    return;
  }
  const auto pace =
      database.exec(kPace, pqxx::params{job.id, attempt, job.stepping_curve});
  if (pace.empty()) return;
  job.seconds_per_step = pace[0][0].as<double>();
  job.seconds_since_step = pace[0][1].as<double>();
}

}  // namespace

std::vector<RunningJob> running_jobs(Database& database,
                                     std::optional<std::int64_t> study,
                                     std::optional<std::int64_t> run) {
  std::vector<RunningJob> running;
  for (const auto& row : database.rows(R"sql(
      SELECT j.id, a.number, wanting.run, j.kind, job_label(j.id, $1) AS label, a.host, j.work,
        extract(epoch FROM now() - a.started_at) AS seconds, total_steps(j.id),
        CASE WHEN a.worker_id NOT IN (SELECT id FROM live_worker)
          THEN extract(epoch FROM now() - a.alive_at) END AS silent
      FROM attempt a JOIN job j ON j.id = a.job_id, LATERAL (
        SELECT min(r.id) AS run FROM run_job rj JOIN run r ON r.id = rj.run_id
        WHERE rj.job_id = j.id AND r.study_id = coalesce($1, r.study_id) AND r.id = coalesce($2, r.id)
          AND NOT r.superseded AND r.current AND r.cancelled IS NULL AND r.discarded IS NULL
          AND r.pruned IS NULL) AS wanting
      WHERE a.state = 'running' AND wanting.run IS NOT NULL
      ORDER BY a.started_at)sql",
                                       pqxx::params{study, run})) {
    RunningJob& job = running.emplace_back();
    job.id = row["id"];
    job.run = row["run"];
    job.kind = row["kind"];
    job.label = row["label"];
    job.host = display(row["host"]);
    job.work = row["work"];
    job.seconds = row["seconds"];
    if (row["silent"].is_number())
      job.silent_seconds = row["silent"].get<double>();
    if (row["total_steps"].is_number())
      job.total_steps = row["total_steps"].get<double>();
    read_steps(database, row["number"], job);
  }
  return running;
}

}  // namespace ablate

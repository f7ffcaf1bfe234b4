#include "harness/results/usage.h"

namespace ablate {

std::vector<reports::CurveChart> load_usage(Database& database,
                                            std::int64_t run) {
  const auto rows = database.exec(R"sql(
      WITH latest AS (
        SELECT job_id, number AS attempt, started_at,
          concat_ws(' ', kind, job_id) || CASE WHEN j.attempt > 1 THEN ', attempt ' || number ELSE '' END AS label
        FROM run_job JOIN job j ON j.id = job_id JOIN attempt a USING (job_id)
        WHERE run_id = $1 AND EXISTS (
          SELECT FROM usage_sample s WHERE (s.job_id, s.attempt) = (a.job_id, a.number))
        ORDER BY started_at DESC LIMIT 8
      ), sample AS (
        SELECT *, round(seconds / greatest(1, max(seconds) OVER (PARTITION BY job_id, attempt) / 150)) AS stretch
        FROM latest JOIN usage_sample USING (job_id, attempt))
      SELECT title, concat_ws(', ', label, nullif(left(gpu, 12), '')), round(min(seconds))::bigint,
        avg(value), min(value), max(value)
      FROM sample, LATERAL (VALUES
        (1, gpu = '', 'CPU (cores busy)', busy),
        (2, gpu = '', 'Memory (GiB)', memory / 2 ^ 30),
        (3, gpu <> '', 'GPU (% busy)', 100 * busy),
        (4, gpu <> '', 'GPU memory (GiB)', memory / 2 ^ 30)) AS resource (place, applies, title, value)
      WHERE applies AND value IS NOT NULL
      GROUP BY place, title, started_at, label, gpu, stretch
      ORDER BY place, started_at, label, gpu, stretch)sql",
                                  pqxx::params{run});
  std::vector<reports::CurveChart> charts;
  for (const auto& [title, label, seconds, mean, lowest, highest] :
       rows.iter<std::string, std::string, std::int64_t, double, double,
                 double>()) {
    if (charts.empty() || charts.back().metric != title)
      charts.push_back({title});
    auto& curves = charts.back().curves;
    if (curves.empty() || curves.back().label != label)
      curves.push_back({label});
    curves.back().points.push_back(
        {seconds, mean, mean, mean, lowest, highest});
  }
  return charts;
}

Json load_packages(Database& database, std::int64_t run) {
  return database.rows(R"sql(
      SELECT package, version, source, location, imported IS TRUE AS imported,
        string_agg(kind || ' ' || id, ', ' ORDER BY id) AS jobs
      FROM run_job rj JOIN job j ON j.id = rj.job_id
      JOIN attempt_package p ON (p.job_id, p.attempt) = (j.id, j.attempt)
      WHERE run_id = $1 GROUP BY 1, 2, 3, 4, imported ORDER BY 1, 2)sql",
                       pqxx::params{run});
}

}  // namespace ablate

#include "harness/queue/status.h"

#include <fmt/format.h>

#include <set>

#include "harness/system/console.h"

namespace ablate {
namespace {

std::string with_study_jobs(std::optional<std::int64_t> study) {
  return fmt::format("WITH study_job AS (SELECT * FROM job WHERE {})",
                     jobs_of(study, "id"));
}

/// The step on which the latest jobs of this one's kind ended, if they agree.
std::optional<double> usual_steps(Database& database,
                                  std::optional<std::int64_t> study,
                                  const RunningJob& job) {
  return database
      .exec(with_study_jobs(study) + R"sql(
      SELECT CASE min(steps) WHEN max(steps) THEN min(steps) END FROM (
        SELECT greatest(
          (SELECT max(step) FROM point WHERE job_id = id AND metric = $2),
          (SELECT max(step) FROM score
           WHERE job_id = id AND split = 'validation' AND step <> final_step())) AS steps
        FROM (SELECT id FROM study_job WHERE state = 'succeeded' AND kind = $1
              ORDER BY finished_at DESC LIMIT 8) AS latest) AS ended)sql",
            pqxx::params{job.kind, job.stepping_curve})[0][0]
      .as<std::optional<double>>();
}

}  // namespace

std::string jobs_of(std::optional<std::int64_t> study,
                    std::string_view column) {
  return fmt::format("{} IN (SELECT job_id FROM wanted_job{})", column,
                     study ? fmt::format(" WHERE study_id = {}", *study) : "");
}

Progress progress_of(Database& database, std::optional<std::int64_t> study) {
  Progress progress;
  progress.running = running_jobs(database, study);
  std::map<std::string, KindTimes> kinds;
  const auto rows = database.exec(with_study_jobs(study) + R"sql(,
      timed AS (
        SELECT j.kind, j.state,
          j.state = 'queued' AND (j.needs = '{}' OR NOT EXISTS (
            SELECT FROM job d WHERE d.key = ANY (j.needs)
              AND d.state NOT IN ('queued', 'running', 'succeeded'))) AS waiting,
          count(*) AS jobs, sum(j.work) AS work, max(j.work) AS largest,
          extract(epoch FROM sum(a.finished_at - a.started_at)) AS seconds
        FROM study_job j LEFT JOIN attempt a ON (a.job_id, a.number) = (j.id, j.attempt)
        GROUP BY 1, 2, 3)
      SELECT kind, sum(jobs), coalesce(sum(jobs) FILTER (WHERE state <> 'running' AND NOT waiting), 0),
        coalesce(sum(seconds) FILTER (WHERE state = 'succeeded'), 0),
        coalesce(sum(work) FILTER (WHERE state = 'succeeded'), 0),
        coalesce(sum(jobs) FILTER (WHERE waiting), 0),
        coalesce(sum(work) FILTER (WHERE waiting), 0), coalesce(max(largest) FILTER (WHERE waiting), 0)
      FROM timed GROUP BY kind)sql");
  for (const auto& [kind, jobs, ended, seconds, done, queued, work, largest] :
       rows.iter<std::string, std::int64_t, std::int64_t, double, double,
                 std::int64_t, double, double>()) {
    progress.jobs += jobs;
    progress.ended += ended;
    kinds[kind] = {seconds, done, std::nullopt, queued, work, largest};
  }
  const auto pruned = database
                          .exec(R"sql(
      SELECT count(DISTINCT job_id) FROM run r JOIN run_job ON run_id = r.id
      WHERE pruned IS NOT NULL AND NOT superseded AND study_id = coalesce($1, study_id)
        AND NOT )sql" + jobs_of(study, "job_id"),
                                pqxx::params{study})[0][0]
                          .as<std::int64_t>();
  progress.jobs += pruned;
  progress.ended += pruned;
  std::set<std::string> asked;
  for (const RunningJob& job : progress.running) {
    if (job.step && !job.total_steps && asked.insert(job.kind).second)
      kinds[job.kind].usual_steps = usual_steps(database, study, job);
  }
  progress.left = estimate_time_left(progress.running, std::move(kinds));
  return progress;
}

std::string database_time(Database& database) {
  return database.exec("SELECT clock_timestamp()")[0][0].as<std::string>();
}

std::vector<EndedAttempt> attempts_ended_after(
    Database& database, const std::string& time,
    std::optional<std::int64_t> study) {
  const auto rows = database.exec(R"sql(
      SELECT job_label(a.job_id, $1), state, finished_at,
        extract(epoch FROM finished_at - started_at), error, warning
      FROM attempt a WHERE finished_at > $2 AND EXISTS (
        SELECT FROM run_job rj JOIN run r ON r.id = rj.run_id
        WHERE rj.job_id = a.job_id AND ($1::bigint IS NULL OR r.study_id = $1))
      ORDER BY finished_at)sql",
                                  pqxx::params{study, time});
  using Text = std::optional<std::string>;
  std::vector<EndedAttempt> ended;
  for (const auto& [label, state, at, seconds, error, warning] :
       rows.iter<std::string, std::string, std::string, double, Text, Text>()) {
    ended.push_back({label, state, at, seconds, error, warning});
  }
  return ended;
}

std::map<std::string, std::int64_t> run_states(
    Database& database, std::optional<std::int64_t> study) {
  std::map<std::string, std::int64_t> states;
  for (const auto row : database.exec(R"sql(
           SELECT state, count(*) FROM current_run
           WHERE study_id = $1 OR ($1::bigint IS NULL AND NOT superseded
             AND study_id IN (SELECT id FROM study WHERE runner <> 'import'))
           GROUP BY state)sql",
                                      pqxx::params{study})) {
    states.emplace(row[0].view(), row[1].as<std::int64_t>());
  }
  return states;
}

std::vector<Problem> problems_of(Database& database, std::int64_t study) {
  const auto rows = database.exec(R"sql(
      SELECT state, (array_agg(error ORDER BY id))[1], count(*), min(id)
      FROM current_run WHERE study_id = $1 AND error IS NOT NULL
      GROUP BY state, cause_of(error) ORDER BY state = 'cancelled', 3 DESC, 4)sql",
                                  pqxx::params{study});
  std::vector<Problem> problems;
  for (const auto& [state, cause, count, run] :
       rows.iter<std::string, std::string, std::int64_t, std::int64_t>()) {
    problems.push_back({state, cause, count, run});
  }
  return problems;
}

Takers count_takers(Database& database, std::int64_t study) {
  const auto row = database
                       .exec(with_study_jobs(study) + R"sql(
      SELECT (SELECT count(*) FROM live_worker
              WHERE only_job IS NULL AND coalesce(only_study, $1) = $1),
        (SELECT count(*) FROM study_job
         WHERE slurm_id IS NOT NULL AND state IN ('queued', 'running')))sql",
                             pqxx::params{study})
                       .one_row();
  return {row[0].as<std::int64_t>(), row[1].as<std::int64_t>()};
}

std::vector<std::string> placement_problems(Database& database,
                                            std::optional<std::int64_t> study) {
  // Jobs that ask for the same, and are open to the same workers, are judged by
  // one of them: misfit() is slow, and a queue may be long.
  const auto rows = database.exec(R"sql(
      WITH other_scope AS (
        SELECT job_id, array_agg(DISTINCT study_id) AS studies FROM wanted_job
        WHERE study_id IN (SELECT only_study FROM worker WHERE only_study IS DISTINCT FROM $1)
        GROUP BY job_id
      ), alike AS MATERIALIZED (
        SELECT min(j.id) AS id, count(*) AS jobs
        FROM ready_job j LEFT JOIN other_scope ON job_id = j.id
        WHERE )sql" + jobs_of(study, "j.id") +
                                      R"sql(
        GROUP BY cpus, gpus, device, memory, memory_estimated, precision,
          launch -> 'gpu_memory', launch -> 'gpu_share', studies,
          CASE WHEN slurm_id IS NOT NULL OR j.id IN (SELECT only_job FROM worker) THEN j.id END)
      SELECT reason, sum(jobs) FROM (
        SELECT min(misfit(j, w)) AS reason, jobs
        FROM alike JOIN ready_job j USING (id), worker w
        WHERE (j.slurm_id IS NULL OR w.only_job = j.id) AND NOT lease_expired(w) AND in_scope(j.id, w)
        GROUP BY j.id, jobs
        HAVING bool_and(misfit(j, w) IS NOT NULL)
      ) AS stuck GROUP BY reason ORDER BY 2 DESC LIMIT 10)sql",
                                  pqxx::params{study});
  std::vector<std::string> problems;
  for (const auto& [reason, jobs] : rows.iter<std::string, std::int64_t>()) {
    problems.push_back("no worker can take " + count_of(jobs, "job") + ": " +
                       reason);
  }
  return problems;
}

}  // namespace ablate

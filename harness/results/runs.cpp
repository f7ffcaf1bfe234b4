#include "harness/results/runs.h"

#include <fmt/format.h>

#include "harness/database/database.h"
#include "harness/queue/upkeep.h"
#include "harness/system/descriptor.h"

namespace ablate {
namespace {

[[noreturn]] void refuse_unknown_run(std::int64_t run) {
  throw NotFound(fmt::format("no study's current grid has a run {}", run));
}

bool is_score(const std::string& sort) {
  return sort == "test" || sort == "validation";
}

/// An expression for the query in list_runs.
std::string sort_key(const std::string& sort) {
  if (sort == "run") return "r.id";
  if (sort == "seed" || sort == "state") return "r." + sort;
  if (sort.starts_with("level.")) return "r.levels -> given.name";
  // A look-up for each run: as a join, a wrong estimate can make it quadratic.
  if (is_score(sort)) {
    return R"sql(CASE r.state WHEN 'succeeded' THEN (
        SELECT value FROM overall_score
        WHERE run_id = r.id AND split = given.name AND metric = $2) END)sql";
  }
  throw InputError(
      fmt::format("cannot sort by '{}'; expected run, seed, state, test, "
                  "validation or level.AXIS",
                  sort));
}

}  // namespace

Json list_runs(Database& database, const Outline& outline,
               const RunQuery& query) {
  const bool needs_states =
      !query.state.empty() || query.sort == "state" || is_score(query.sort);

  const std::string sql = fmt::format(
      R"sql(
      WITH matching AS (
        SELECT r.id, {0} AS key FROM {1} AS r,
          (SELECT $5::text AS state, $6::text AS name) AS given
        WHERE r.study_id = $1 AND r.levels @> $3
          AND r.seed = coalesce($4, r.seed) AND {2}
      ), page AS (SELECT * FROM matching ORDER BY key {3} NULLS LAST, id OFFSET $7 LIMIT $8)
      SELECT (SELECT count(*) FROM matching) AS total, (
        SELECT coalesce(json_agg(json_build_object('run_id', r.id, 'seed', r.seed,
          'levels', r.levels, 'state', r.state, 'error', left(r.error, 500),
          'test', s.test, 'validation', s.validation)
          ORDER BY page.key {3} NULLS LAST, r.id), '[]')
        FROM page, LATERAL (SELECT * FROM current_run WHERE id = page.id LIMIT 1) AS r
        LEFT JOIN LATERAL (
          SELECT max(value) FILTER (WHERE split = 'test') AS test,
            max(value) FILTER (WHERE split = 'validation') AS validation
          FROM overall_scores(r.id) WHERE metric = $2) AS s ON r.state = 'succeeded') AS runs)sql",
      sort_key(query.sort), needs_states ? "current_run" : "run",
      needs_states ? "given.state IN ('', r.state)" : "r.current",
      query.descending ? "DESC" : "ASC");
  return database.rows(
      sql, pqxx::params{outline.id, outline.results.metric,
                        to_text(query.levels), query.seed, query.state,
                        query.sort.substr(query.sort.find('.') + 1), query.skip,
                        query.count})[0];
}

Json load_run(Database& database, std::int64_t run) {
  const Json found = database.rows(R"sql(
      SELECT study, run_id, run_label($1) AS label, seed, levels, settings, state, error, (
          SELECT coalesce(json_agg(s ORDER BY split, task, metric), '[]') FROM (
            SELECT split, task, metric, value FROM ablate.scores WHERE run_id = $1) AS s
        ) AS scores, (
          SELECT json_agg(j ORDER BY job_id) FROM (
            SELECT job_id, kind, state, step AS chosen_step,
              CASE kind WHEN 'import' THEN launch #>> '{payload,place}' END AS imported_from
            FROM run_job JOIN job ON job.id = job_id WHERE run_id = $1) AS j
        ) AS jobs, (
          SELECT coalesce(json_agg(a ORDER BY started_at), '[]') FROM (
            SELECT job_id, number AS attempt, state, host, started_at,
              extract(epoch FROM coalesce(finished_at, now()) - started_at) AS seconds,
              peak_memory, error, warning, facts
            FROM attempt JOIN run_job USING (job_id) WHERE run_id = $1) AS a
        ) AS attempts
      FROM ablate.runs WHERE run_id = $1)sql",
                                   pqxx::params{run});
  if (found.empty()) refuse_unknown_run(run);
  return found[0];
}

std::vector<std::pair<std::string, std::string>> load_log_ends(
    Database& database, const Workspace& workspace, std::int64_t run) {
  std::vector<std::pair<std::string, std::string>> ends;
  for (const LoggedAttempt& attempt :
       logs_of(database, workspace,
               select_runs(database, {std::to_string(run)}))
           .attempts) {
    // The database has the end of a log only once its attempt is over.
    ends.emplace_back(attempt.title, attempt.log_tail.empty() && attempt.log
                                         ? tail_of_file(*attempt.log)
                                         : attempt.log_tail);
  }
  return ends;
}

void require_current_run(Database& database, std::int64_t run) {
  if (database
          .exec("SELECT FROM run WHERE id = $1 AND current AND NOT superseded",
                pqxx::params{run})
          .empty())
    refuse_unknown_run(run);
}

Json list_examples(Database& database, std::int64_t run,
                   const std::string& split, const std::string& task,
                   size_t skip, size_t count) {
  require_current_run(database, run);
  return database.rows(R"sql(
      WITH matching AS NOT MATERIALIZED (
        SELECT * FROM ablate.examples
        WHERE run_id = $1 AND $2 IN ('', split) AND $3 IN ('', task))
      SELECT (SELECT count(*) FROM matching) AS total, (
        SELECT coalesce(json_agg(page), '[]') FROM (
          SELECT split, task, example, counts, excerpt(input) AS input,
            excerpt(output) AS output, excerpt(gold) AS gold
          FROM (SELECT * FROM matching ORDER BY split, task, length(example), example
                OFFSET $4 LIMIT $5) AS chosen) AS page) AS examples)sql",
                       pqxx::params{run, split, task, skip, count})[0];
}

}  // namespace ablate

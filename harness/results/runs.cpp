#include "harness/results/runs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "harness/database/database.h"
#include "harness/queue/upkeep.h"
#include "harness/results/log_text.h"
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
        SELECT nullif(value, 'NaN') FROM overall_score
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
          -- Alone, @> would let the level [1] match [1, 2].
          AND ($3 = '{{}}' OR r.levels || $3 = r.levels)
          AND r.seed = coalesce($4, r.seed) AND {2}
      ), page AS (SELECT * FROM matching ORDER BY key {3} NULLS LAST, id OFFSET $7 LIMIT $8)
      SELECT (SELECT count(*) FROM matching) AS total, (
        SELECT coalesce(json_agg(json_build_object('run_id', r.id, 'seed', r.seed,
          'levels', r.levels, 'state', r.state, 'error', left(r.error, 500),
          'note', left(r.notes[cardinality(r.notes)], 500),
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
  const Json found =
      database.rows(std::string("SELECT ") + kRunNumberSql + R"sql( AS number,
        split_part(s.name, '/', 1) AS study, r.id AS run_id, run_label($1) AS label, seed,
        levels, settings, state, error, accepted, r.notes, s.version, superseded, (
          SELECT coalesce(json_agg(c ORDER BY split, task, metric), '[]') FROM (
            SELECT split, task, metric, value FROM chosen_score WHERE run_id = $1
            UNION ALL
            SELECT split, 'mean', metric, value FROM overall_scores($1)
            WHERE (SELECT min(task) <> max(task) FROM chosen_score WHERE run_id = $1)) AS c
          WHERE r.state = 'succeeded'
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
      FROM current_run r JOIN study s ON s.id = r.study_id WHERE r.id = $1)sql",
                    pqxx::params{run});
  if (found.empty()) refuse_unknown_run(run);
  return found[0];
}

std::string run_number(const Json& run) {
  if (!run["superseded"]) return display(run["run_id"]);
  return display(run["number"]) + ", version " + display(run["version"]);
}

Json load_current_runs(Database& database,
                       const std::vector<std::int64_t>& runs) {
  return database.rows(R"sql(
      SELECT r.id AS run_id, study_id, s.name AS study, run_label(r.id) AS label, state, error,
        r.notes
      FROM current_run r JOIN study s ON s.id = study_id
      WHERE r.id = ANY ($1) AND NOT superseded ORDER BY r.id)sql",
                       pqxx::params{kUtf8, runs});
}

Json earlier_results(Database& database, std::int64_t run) {
  // A version that shares the run's jobs has the same result.
  return database.rows(R"sql(
      SELECT run_id, version FROM (
        SELECT r.id AS run_id, s.version, jobs, lead(jobs) OVER (ORDER BY s.version) AS next_jobs
        FROM run own JOIN study s ON own.study_id IN (s.id, s.version_of)
        JOIN run r ON (r.study_id, r.key) = (s.id, own.key),
          LATERAL (SELECT array_agg(job_id ORDER BY job_id) AS jobs
                   FROM run_job WHERE run_id = r.id) AS used
        WHERE own.id = $1) AS versions
      WHERE jobs <> next_jobs ORDER BY version DESC LIMIT 10)sql",
                       pqxx::params{run});
}

std::vector<LogEnd> load_log_ends(Database& database,
                                  const Workspace& workspace,
                                  std::int64_t run) {
  constexpr size_t kMostLogs = 20;
  constexpr size_t kMostLines = 500;
  // Most of a log's bytes can be redrawn progress bars.
  size_t bytes = size_t{512} << 10;
  const auto attempts =
      logs_of(database, workspace, select_runs(database, {std::to_string(run)}))
          .attempts;
  std::vector<LogEnd> ends;
  for (size_t i = attempts.size(); i-- > 0 && ends.size() < kMostLogs;) {
    const LoggedAttempt& attempt = attempts[i];
    std::string text = attempt.log ? tail_of_file(*attempt.log, bytes) : "";
    std::error_code missing;
    const bool whole =
        !text.empty() && file_size(*attempt.log, missing) <= bytes;
    // The database has the end of a log that is not in this workspace.
    const auto lines = settled_lines(text.empty() ? attempt.log_tail : text);
    if (lines.empty()) continue;
    const auto shown =
        std::span(lines).last(std::min(lines.size(), kMostLines));
    ends.push_back({i, attempt.title, fmt::format("{}", fmt::join(shown, "\n")),
                    whole && shown.size() == lines.size()});
    bytes = std::max(bytes / 2, size_t{16} << 10);
  }
  std::ranges::reverse(ends);
  return ends;
}

void require_current_run(Database& database, std::int64_t run) {
  if (database
          .exec("SELECT FROM run WHERE id = $1 AND current AND NOT superseded",
                pqxx::params{run})
          .empty())
    refuse_unknown_run(run);
}

void require_run(Database& database, std::int64_t run) {
  if (database
          .exec("SELECT FROM run WHERE id = $1 AND current", pqxx::params{run})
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

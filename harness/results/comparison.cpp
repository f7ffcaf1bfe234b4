#include "harness/results/comparison.h"

#include <ranges>
#include <set>

namespace ablate {

PackageVersions load_package_versions(Database& database,
                                      const std::vector<std::int64_t>& runs) {
  const Json of_runs = database.rows(R"sql(
      SELECT ARRAY(
        SELECT DISTINCT a.package_set FROM run_job rj JOIN job j ON j.id = rj.job_id
        JOIN attempt a ON (a.job_id, a.number) = (j.id, j.attempt)
        JOIN package_set ON digest = a.package_set AND packages <> '[]'
        WHERE rj.run_id = run ORDER BY 1) AS sets
      FROM unnest($1::bigint[]) WITH ORDINALITY AS chosen (run, place) ORDER BY place)sql",
                                     pqxx::params{kUtf8, runs});
  PackageVersions found;
  std::map<std::vector<std::string>, std::vector<size_t>> places;
  for (size_t i = 0; i < runs.size(); ++i) {
    const Json& sets = of_runs[i]["sets"];
    found.recorded.push_back(!sets.empty());
    if (!sets.empty())
      places[sets.get<std::vector<std::string>>()].push_back(i);
  }
  if (places.size() < 2) return found;
  for (const auto& [sets, having] : places) {
    const auto rows = database.exec(R"sql(
        SELECT package || CASE source WHEN 'conda' THEN ' (conda)' ELSE '' END,
          coalesce(string_agg(DISTINCT version, ', ') FILTER (WHERE imported),
                   string_agg(DISTINCT version, ', '), '?')
        FROM package_set, jsonb_to_recordset(packages) AS p (
          package text, version text, source text, imported boolean)
        WHERE digest = ANY ($1) GROUP BY 1)sql",
                                    pqxx::params{kUtf8, sets});
    for (const auto& [name, version] : rows.iter<std::string, std::string>()) {
      auto& versions =
          found.versions.try_emplace(name, runs.size()).first->second;
      for (const size_t place : having) versions[place] = version;
    }
  }
  std::erase_if(found.versions, [&](const auto& package) {
    std::set<Json> distinct;
    for (const auto& having : places | std::views::values)
      distinct.insert(package.second[having[0]]);
    return distinct.size() == 1;
  });
  return found;
}

std::vector<Json> load_launches(Database& database,
                                const std::vector<std::int64_t>& runs) {
  std::vector<Json> launches;
  for (const Json& row : database.rows(R"sql(
      SELECT (SELECT json_agg(own) FROM (
        SELECT kind, state, launch ->> 'runner' AS runner, launch #> '{payload,command}' AS command,
          launch ->> 'directory' AS directory, coalesce(launch ->> 'snapshot', '') AS snapshot,
          input_sets, launch @> '{"lists_inputs": true}' AS lists_inputs
        FROM run_job JOIN job j ON j.id = job_id WHERE run_id = run
        ORDER BY kind = 'evaluate', j.id) AS own) AS jobs
      FROM unnest($1::bigint[]) WITH ORDINALITY AS chosen (run, place) ORDER BY place)sql",
                                       pqxx::params{kUtf8, runs}))
    launches.push_back(row["jobs"]);
  return launches;
}

Json pair_examples(Database& database, const OutputQuery& query) {
  return database.rows(
      R"sql(
      WITH own AS NOT MATERIALIZED (
        SELECT c.run_id, e.* FROM chosen_examples c JOIN example e USING (job_id, task, split, step)
        WHERE $3 IN ('', split) AND $4 IN ('', task)
      ), pair AS MATERIALIZED (
        SELECT split, task, example, a.job_id AS left_job, a.step AS left_step,
          b.job_id AS right_job, b.step AS right_step, a.job_id + b.job_id IS NOT NULL AS shared,
          (a.output, a.counts) IS DISTINCT FROM (b.output, b.counts) AS differs
        FROM (SELECT * FROM own WHERE run_id = $1) AS a
        FULL JOIN (SELECT * FROM own WHERE run_id = $2) AS b USING (split, task, example)
      ), page AS (
        SELECT * FROM pair WHERE shared AND (differs OR NOT $5)
        ORDER BY differs DESC, split, task, length(example), example OFFSET $6 LIMIT $7)
      SELECT count(left_job) AS left, count(right_job) AS right,
        count(*) FILTER (WHERE shared) AS shared,
        count(*) FILTER (WHERE shared AND differs) AS differing, (
        SELECT coalesce(json_agg(json_build_object(
          'split', split, 'task', task, 'example', example, 'differs', differs,
          'left', sides[1], 'right', sides[2])
          ORDER BY differs DESC, split, task, length(example), example), '[]')
        FROM page p, LATERAL (
          SELECT array_agg(json_build_object('counts', counts, 'input', excerpt(input),
            'output', excerpt(output), 'gold', excerpt(gold)) ORDER BY side) AS sides
          FROM (VALUES (1, left_job, left_step), (2, right_job, right_step)) AS s (side, job, step)
          JOIN example e ON (e.job_id, e.task, e.split, e.step, e.example)
            = (job, p.task, p.split, s.step, p.example)) AS texts) AS examples
      FROM pair)sql",
      pqxx::params{query.left, query.right, query.split, query.task,
                   query.only_differing, query.skip, query.count})[0];
}

}  // namespace ablate

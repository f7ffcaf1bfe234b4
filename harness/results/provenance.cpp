#include "harness/results/provenance.h"

#include "common/errors.h"
#include "harness/database/database.h"
#include "harness/study/variables.h"
#include "harness/system/process.h"
#include "reports/sections/redactor.h"

namespace ablate {
namespace {

std::vector<reports::Fact> recorded_facts(Database& database,
                                          std::int64_t study) {
  const auto rows = database.exec(R"sql(
      WITH alike AS (
        SELECT a.facts, a.host, count(*) AS jobs
        FROM job j JOIN attempt a ON (a.job_id, a.number) = (j.id, j.attempt)
        WHERE j.state IN ('succeeded', 'diverged') AND j.id IN (
          SELECT job_id FROM run r JOIN run_job ON run_id = r.id
          WHERE r.study_id = $1 AND r.current)
        GROUP BY a.facts, a.host
      ), fact AS (
        SELECT key AS name, value, jobs
        FROM alike, jsonb_each(facts || jsonb_build_object('host', host))
        WHERE key NOT IN ('mlflow_params', 'mlflow_tags')  -- Each run has its own.
      ), counted AS (
        SELECT name, value #>> '{}' AS value, sum(jobs) AS jobs FROM fact
        WHERE jsonb_typeof(value) NOT IN ('number', 'null') GROUP BY 1, 2
        UNION ALL
        SELECT name, concat_ws(' to ', trim_scale(round(min(value::numeric), 6)),
          nullif(trim_scale(round(max(value::numeric), 6)), round(min(value::numeric), 6))),
          sum(jobs)
        FROM fact WHERE jsonb_typeof(value) = 'number' GROUP BY name)
      SELECT name, kinds, left(value, 200), jobs FROM (
        SELECT *, count(*) OVER (PARTITION BY name) AS kinds,
          row_number() OVER (PARTITION BY name ORDER BY jobs DESC, value) AS place
        FROM counted) AS ranked
      WHERE place <= 6 ORDER BY name, place)sql",
                                  pqxx::params{study});
  std::vector<reports::Fact> facts;
  for (const auto& [name, kinds, value, jobs] :
       rows.iter<std::string, size_t, std::string, size_t>()) {
    if (facts.empty() || facts.back().name != name)
      facts.push_back({name, kinds});
    facts.back().values.emplace_back(value, jobs);
  }
  return facts;
}

/// Ablate's own version and the git commit have a warning of their own.
std::vector<reports::ReportedVersion> differing_versions(Database& database,
                                                         std::int64_t study) {
  const auto rows = database.exec(
      R"sql(
      WITH alike AS (
        SELECT a.facts, a.package_set, j.kind, array_agg(j.id) AS jobs, max(a.finished_at) AS latest
        FROM job j JOIN attempt a ON (a.job_id, a.number) = (j.id, j.attempt)
        WHERE j.state = 'succeeded' AND j.id IN (
          SELECT job_id FROM run r JOIN run_job ON run_id = r.id
          WHERE r.study_id = $1 AND r.current)
        GROUP BY 1, 2, 3
      ), version AS (
        SELECT key AS name, value #>> '{}' AS value, jobs, latest
        FROM alike, jsonb_each(facts - 'ablate' - 'git_commit')
        WHERE value <> 'null' AND (key ~* $2
          OR (jsonb_typeof(value) = 'string' AND value #>> '{}' ~* $3))
        UNION ALL
        -- An evaluation may well have an environment of its own.
        SELECT package || CASE kind WHEN 'evaluate' THEN ' in the evaluation' ELSE '' END,
          string_agg(DISTINCT version, ' and '), jobs, latest
        FROM alike JOIN package_set ON digest = package_set,
          jsonb_to_recordset(packages) AS p (package text, version text, imported boolean)
        WHERE imported AND NOT EXISTS (SELECT FROM alike WHERE facts ? package)
        GROUP BY 1, jobs, latest)
      SELECT name, left(value, 200), json_agg(job) FROM (
        SELECT *, min(value) OVER same <> max(value) OVER same AS differs
        FROM version WINDOW same AS (PARTITION BY name)) AS compared, unnest(jobs) AS job
      WHERE differs GROUP BY name, value ORDER BY name, max(latest) DESC)sql",
      pqxx::params{study, reports::kVersionName, reports::kVersionValue});
  std::vector<reports::ReportedVersion> versions;
  for (const auto& [name, value, jobs] :
       rows.iter<std::string, std::string, std::string_view>()) {
    versions.push_back(
        {name, value, Json::parse(jobs).get<std::vector<std::int64_t>>()});
  }
  return versions;
}

/// Null if this version of Ablate cannot read what an earlier one stored.
Json parsed_source(const Outline& outline) {
  try {
    return parse_yaml(outline.source, outline.file).to_json();
  } catch (const InputError&) {
    return nullptr;
  }
}

}  // namespace

std::map<std::string, std::string> private_variables(
    const std::string& source) {
  Environment variables = current_environment();
  variables["ABLATE_DATA"] = variable_value("ABLATE_DATA").value_or("");
  std::erase_if(variables, [&](const auto& variable) {
    const std::string& name = variable.first;
    return name != "HOME" && !reports::is_secret_name(name) &&
           source.find("${" + name + "}") == std::string::npos;
  });
  return variables;
}

reports::Provenance load_provenance(Database& database,
                                    const Outline& outline) {
  reports::Provenance provenance{
      .file = outline.file,
      .source = outline.source,
      .facts = recorded_facts(database, outline.id),
      .versions = differing_versions(database, outline.id),
      .document = parsed_source(outline),
      .variables = private_variables(outline.source)};
  std::vector<std::string> other_axes;
  for (const reports::Axis& axis : outline.results.axes) {
    if (axis.role != reports::Role::kBy) other_axes.push_back(axis.name);
  }
  // Runs are pooled by what they read before any list of files is opened.
  // Levels may well read different files; only one path with two contents is
  // cause for alarm.
  const auto rows = database.exec(
      R"sql(
      WITH reader AS (
        SELECT CASE WHEN $2 THEN r.levels - $3::text[] END AS "within",
          r.state = 'succeeded' AS scored,
          string_agg(array_to_string(j.input_sets, ' '), ' ') AS sets
        FROM current_run r JOIN run_job ON run_id = r.id JOIN job j ON j.id = job_id
        WHERE r.study_id = $1 GROUP BY r.id, 1, 2
      ), pool AS (
        SELECT *, count(*) AS runs FROM reader GROUP BY 1, 2, 3
      ), used AS (
        SELECT path, sha256, sum(runs) AS runs,
          sum(bool_or(scored)::int) OVER (PARTITION BY path, "within") > 1 AS uneven
        FROM pool, LATERAL (
          SELECT DISTINCT path, sha256 FROM input_set,
            jsonb_to_recordset(files) AS file (path text, sha256 text)
          WHERE digest = ANY (string_to_array(sets, ' '))) AS read
        GROUP BY path, sha256, "within")
      SELECT path, sha256, sum(runs), bool_or(uneven), count(*) OVER ()
      FROM used GROUP BY path, sha256 ORDER BY 4 DESC, 1 LIMIT 500)sql",
      pqxx::params{kUtf8, outline.id,
                   other_axes.size() < outline.results.axes.size(),
                   other_axes});
  for (const auto& [path, sha256, runs, uneven, count] :
       rows.iter<std::string, std::string, size_t, bool, size_t>()) {
    provenance.files.push_back({path, sha256, runs, uneven});
    provenance.file_count = count;
  }
  return provenance;
}

}  // namespace ablate

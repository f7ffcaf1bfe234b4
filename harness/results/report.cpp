#include "harness/results/report.h"

#include <fmt/format.h>

#include "harness/database/database.h"
#include "harness/results/confusions.h"
#include "harness/results/curves.h"
#include "harness/results/load_runs.h"
#include "harness/results/provenance.h"
#include "harness/results/ratings.h"
#include "reports/sections/report_json.h"

namespace ablate {
namespace {

// A report file has room for this many examples of each kind.
constexpr size_t kExamplesInFile = 100;
constexpr size_t kExamplesPerContrast = 5;

/// The other views show only a study's latest version.
std::optional<std::string> superseded_query(
    const pqxx::transaction_base& transaction,
    const reports::Results& results) {
  if (results.version == results.versions) return std::nullopt;
  return fmt::format(
      "SELECT * FROM ablate.superseded_scores WHERE study = {} AND version = "
      "{};",
      transaction.quote(results.study), results.version);
}

reports::Queries public_queries(const ReadTransaction& snapshot,
                                const reports::Results& results) {
  if (const auto query = superseded_query(snapshot, results))
    return {*query, *query, *query, *query, *query};
  const std::string study = snapshot.quote(results.study);
  return {
      .contrasts = fmt::format(
          "SELECT * FROM ablate.contrasts WHERE study = {};", study),
      .cells = fmt::format(
          R"sql(-- The report counts seeds that share all their jobs once.
SELECT r.levels, avg(s.value) AS mean, stddev(s.value) AS sd, count(s.value) AS n
FROM ablate.runs r LEFT JOIN LATERAL (
  SELECT value FROM ablate.scores
  WHERE run_id = r.run_id AND split = {} AND metric = {}
  ORDER BY task = 'mean' DESC LIMIT 1) AS s ON true
WHERE r.study = {} GROUP BY r.levels ORDER BY r.levels;)sql",
          snapshot.quote(results.split), snapshot.quote(results.metric), study),
      .failures = fmt::format(
          R"sql(SELECT run_id, levels, seed, state, error FROM ablate.runs
WHERE study = {} AND state <> 'succeeded' ORDER BY run_id;)sql",
          study),
      .tasks = fmt::format(R"sql(SELECT levels, seed, task, value
FROM ablate.runs JOIN ablate.scores USING (study, run_id)
WHERE study = {} AND split = {} AND metric = {} ORDER BY run_id, task;)sql",
                           study, snapshot.quote(results.split),
                           snapshot.quote(results.metric)),
      .attempts = fmt::format(
          R"sql(SELECT DISTINCT job_id, host, facts FROM ablate.attempts
WHERE study = {} AND state IN ('succeeded', 'diverged') ORDER BY job_id;)sql",
          study)};
}

void fill_text(Database& database, const std::string& split,
               std::vector<reports::ChangedExample>& examples) {
  std::vector<reports::Answer*> answers;
  auto wanted = Json::array();
  for (reports::ChangedExample& example : examples) {
    for (reports::Answer* answer : {&example.level, &example.baseline}) {
      wanted.push_back({{"place", answers.size()},
                        {"run_id", answer->run->id},
                        {"job_id", answer->job},
                        {"task", example.task},
                        {"example", example.example}});
      answers.push_back(answer);
    }
  }
  if (answers.empty()) return;
  const auto rows = database.exec(R"sql(
      SELECT w.place, excerpt(e.input), excerpt(e.output), excerpt(e.gold)
      FROM jsonb_to_recordset($1)
        AS w (place integer, run_id bigint, job_id bigint, task text, example text),
      LATERAL (
        SELECT input, output, gold FROM chosen_examples JOIN example USING (job_id, task, split, step)
        WHERE (run_id, job_id, task, split, example)
          = (w.run_id, w.job_id, w.task, $2, w.example) LIMIT 1) AS e)sql",
                                  pqxx::params{to_text(wanted), split});
  for (const auto row : rows) {
    answers[row[0].as<size_t>()]->text = {std::string(row[1].view()),
                                          std::string(row[2].view()),
                                          std::string(row[3].view())};
  }
}

}  // namespace

reports::Report load_report(Database& database, const Outline& outline) {
  reports::Report report;
  reports::Results results;
  database.use([&](pqxx::connection& connection) {
    ReadTransaction snapshot(connection);
    results = load_runs(snapshot, outline);
    report.queries = public_queries(snapshot, results);
    report.budget_of_time =
        snapshot.query_value<bool>(R"sql(
        SELECT EXISTS (SELECT FROM design WHERE study_id = $1 AND seconds IS NOT NULL))sql",
                                   pqxx::params{outline.id});
  });
  report.analysis = reports::analyse(std::move(results));
  report.provenance = load_provenance(database, outline);
  return report;
}

reports::CellScores load_cell_scores(Database& database,
                                     const reports::Analysis& analysis) {
  const reports::Results& results = *analysis.results;
  reports::CellScores scores;
  database.use([&](pqxx::connection& connection) {
    pqxx::read_transaction transaction(connection);
    scores.sql = fmt::format(R"sql(SELECT levels, metric, avg(value) FROM (
  SELECT levels, metric, coalesce(max(value) FILTER (WHERE task = 'mean'), avg(value)) AS value
  FROM ablate.runs JOIN ablate.scores USING (study, run_id)
  WHERE study = {} AND split = {} GROUP BY run_id, levels, metric) AS runs
GROUP BY levels, metric;)sql",
                             transaction.quote(results.study),
                             transaction.quote(results.split));
    scores.sql = superseded_query(transaction, results).value_or(scores.sql);
    const LevelIndex index(results.axes);
    for (const auto& [levels, metric, mean] :
         transaction.query<std::string_view, std::string, double>(
             R"sql(
        SELECT r.levels, o.metric, avg(o.value)
        FROM study s JOIN current_run r ON r.study_id = s.id, LATERAL (
          SELECT split, metric, value FROM overall_scores(r.id)
          UNION ALL
          -- The scores of a class that only some of the tasks have.
          SELECT c.split, c.metric, avg(c.value ORDER BY c.task) FROM chosen_score c
          WHERE c.run_id = r.id AND c.partial AND strpos(c.metric, ':') > 0
          GROUP BY c.split, c.metric) AS o
        WHERE split_part(s.name, '/', 1) = $1 AND s.version = $3
          AND r.state = 'succeeded' AND o.split = $2 AND is_finite(o.value)
        GROUP BY r.levels, o.metric)sql",
             pqxx::params{results.study, results.split, results.version})) {
      scores.means[index(Json::parse(levels))][metric] = mean;
    }
    scores.confusions = load_confusions(transaction, analysis, scores);
  });
  return scores;
}

reports::Details load_details(Database& database,
                              const reports::Report& report) {
  const reports::Analysis& analysis = report.analysis;
  const reports::Results& results = report.results();
  reports::Details details{
      .curves = StudyCurves(database, analysis).all_charts(),
      .scores = load_cell_scores(database, analysis),
      .ratings = load_ratings(database, results)};

  const size_t contrasts = std::min(analysis.contrasts.size(), kExamplesInFile);
  for (size_t contrast = 0; contrast < contrasts; ++contrast) {
    reports::Changes changes = load_changes(
        database, analysis, contrast, 0,
        std::min(kExamplesPerContrast, kExamplesInFile / contrasts));
    if (changes.compared > 0) details.changes.push_back(std::move(changes));
  }
  return details;
}

std::string write_report(Database& database, const reports::Report& report,
                         const reports::Format& format) {
  if (format.needs_details)
    return format.write(report, load_details(database, report));
  reports::Details details;
  details.ratings = load_ratings(database, report.results());
  return format.write(report, std::move(details));
}

reports::Changes load_changes(Database& database,
                              const reports::Analysis& analysis,
                              size_t contrast, size_t skip, size_t count) {
  reports::Changes changes =
      reports::changed_examples(analysis, contrast, skip, count);
  fill_text(database, analysis.results->split, changes.fixed);
  fill_text(database, analysis.results->split, changes.broken);
  return changes;
}

void store_contrasts(Database& database, std::int64_t study,
                     const reports::Analysis& analysis) {
  auto contrasts = Json::array();
  for (const reports::Contrast& contrast : analysis.contrasts) {
    contrasts.push_back(reports::contrast_json(analysis, contrast));
  }
  database.transact([&](pqxx::work& transaction) {
    // Two reports of one study take turns.
    transaction.exec("SELECT FROM study WHERE id = $1 FOR NO KEY UPDATE",
                     pqxx::params{study});
    transaction.exec("DELETE FROM contrast WHERE study_id = $1",
                     pqxx::params{study});
    transaction.exec(R"sql(
        INSERT INTO contrast
        SELECT $1, ordinality, axis, coalesce(level, 'null'), coalesce(baseline, 'null'),
          "within", delta, low, high, p_adjusted, verdict, provisional, pairs,
          pairs_missing, split
        FROM jsonb_populate_recordset(NULL::contrast, $2) WITH ORDINALITY)sql",
                     pqxx::params{study, to_text(contrasts)});
  });
}

}  // namespace ablate

#include "harness/results/curves.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <set>
#include "harness/database/database.h"
#include "harness/ingest/formats/split_rule.h"
#include "reports/stats/cells.h"

namespace ablate {
namespace {

constexpr size_t kStudyBuckets = 120;
constexpr size_t kMostMainMetrics = 4;

bool is_loss(const LoggedMetric& metric) {
  return metric.name.find("loss") != std::string::npos;
}

/// A collected or imported validation score is also a curve under the name that
/// was logged, and one chart is enough.
void drop_logged_twins(Database& database,
                       const std::vector<std::int64_t>& jobs,
                       std::vector<LoggedMetric>& metrics) {
  std::set<ScoreName> scores;
  for (const LoggedMetric& metric : metrics) {
    if (metric.validation) scores.insert({"validation", metric.name});
  }
  if (scores.empty()) return;
  const auto rows = database.exec(R"sql(
      SELECT DISTINCT coalesce(launch -> 'collect', imported -> 'options') -> 'splits', s.metric
      FROM job j JOIN run_job ON job_id = j.id JOIN run r ON r.id = run_id
      JOIN study s ON s.id = r.study_id LEFT JOIN design d ON d.study_id = s.id
      WHERE j.id = ANY ($1))sql",
                                  pqxx::params{jobs});
  std::vector<SplitRule> rules;
  for (const auto& [splits, metric] :
       rows.iter<std::optional<std::string>, std::string>()) {
    if (splits)
      rules.emplace_back(Json::parse(*splits).get<SplitRule::Overrides>(),
                         metric);
  }
  std::erase_if(metrics, [&](const LoggedMetric& metric) {
    return !metric.validation && !rules.empty() &&
           std::ranges::all_of(rules, [&](const SplitRule& rule) {
             const auto score = rule.score_of(metric.name);
             return score && scores.contains(*score);
           });
  });
}

}  // namespace

std::vector<LoggedMetric> logged_metrics(
    Database& database, const std::vector<std::int64_t>& jobs) {
  // The recursion hops along the index from one metric to the next, so the time
  // does not depend on the number of points.
  const auto rows = database.exec(R"sql(
      WITH RECURSIVE found AS (
        SELECT job, first.* FROM unnest($1::bigint[]) AS job, LATERAL (
          SELECT metric, step FROM point WHERE job_id = job
          ORDER BY metric, step LIMIT 1) AS first
        UNION ALL
        SELECT job, next.* FROM found, LATERAL (
          SELECT metric, step FROM point WHERE job_id = job AND metric > found.metric
          ORDER BY metric, step LIMIT 1) AS next)
      SELECT metric, false, min(step), max((
        SELECT step FROM point WHERE job_id = job AND metric = found.metric
        ORDER BY step DESC LIMIT 1))
      FROM found GROUP BY metric
      UNION ALL
      SELECT metric COLLATE "C", true, min(step), max(step) FROM score
      WHERE job_id = ANY ($1) AND split = 'validation' AND step <> final_step()
      GROUP BY metric
      ORDER BY 1, 2)sql",
                                  pqxx::params{jobs});
  std::vector<LoggedMetric> metrics;
  for (const auto& [name, validation, first, last] :
       rows.iter<std::string, bool, std::int64_t, std::int64_t>()) {
    metrics.push_back({validation ? "validation " + name : name, name,
                       validation, first, last});
  }
  drop_logged_twins(database, jobs, metrics);
  std::ranges::stable_sort(metrics, {}, [](const LoggedMetric& metric) {
    return std::pair(metric.name != "loss",
                     !is_loss(metric) && !metric.validation);
  });
  return metrics;
}

void read_buckets(Database& database, const std::vector<std::int64_t>& jobs,
                  const LoggedMetric& metric, size_t buckets,
                  const BucketReader& reader) {
  const std::uint64_t span = static_cast<std::uint64_t>(metric.last_step) -
                             static_cast<std::uint64_t>(metric.first_step);
  database.use([&](pqxx::connection& connection) {
    pqxx::read_transaction transaction(connection);
    const std::string points = fmt::format(
        "SELECT step, value FROM {} job_id = job AND metric = {} AND step "
        "BETWEEN {} AND {}",
        metric.validation ? "score WHERE split = 'validation' AND"
                          : "point WHERE",
        transaction.quote(metric.name), metric.first_step, metric.last_step);
    // A value so large that a sum could overflow counts as infinite.
    const std::string query = fmt::format(
        R"sql(
        SELECT job, bucket.* FROM unnest('{{{}}}'::bigint[]) AS job, LATERAL (
          SELECT step / {}, abs(value) < 1e290, min(step), count(*),
            sum(value) FILTER (WHERE abs(value) < 1e290), min(value), max(value)
          FROM ({}) AS logged GROUP BY 1, 2) AS bucket)sql",
        fmt::join(jobs, ","), (span / buckets) + 1, points);
    std::int64_t current = 0;
    std::vector<reports::Bucket> gathered;
    for (const auto& [job, index, finite, step, count, sum, lowest, highest] :
         transaction.stream<std::int64_t, std::int64_t, bool, std::int64_t,
                            double, reports::Number, double, double>(query)) {
      if (job != current && !gathered.empty()) {
        reader(current, gathered);
        gathered.clear();
      }
      current = job;
      gathered.push_back(
          {index, step, finite, sum.value_or(0) / count, lowest, highest});
    }
    if (!gathered.empty()) reader(current, gathered);
  });
}

StudyCurves::StudyCurves(Database& database, const reports::Results& results,
                         const reports::Levels& filter)
    : database_(database), results_(results), filter_(filter) {
  for (const reports::Run& run : results.runs) {
    if (!reports::passes(run.levels, filter)) continue;
    for (const std::int64_t job : run.jobs) runs_by_job_[job].push_back(&run);
  }
  for (const auto& [job, runs] : runs_by_job_) jobs_.push_back(job);
  metrics_ = logged_metrics(database, jobs_);
}

std::vector<LoggedMetric> StudyCurves::main_metrics() const {
  std::vector<LoggedMetric> chosen = metrics_;
  std::erase_if(chosen, [&](const LoggedMetric& metric) {
    return !is_loss(metric) && !metric.name.ends_with(results_.metric) &&
           !metric.name.starts_with("validation_");
  });
  if (chosen.empty()) chosen = metrics_;
  chosen.resize(std::min(chosen.size(), kMostMainMetrics));
  return chosen;
}

std::vector<reports::CurveChart> StudyCurves::charts(
    const std::vector<LoggedMetric>& metrics,
    const std::vector<size_t>& axes) const {
  std::vector<reports::CurveChart> charts;
  for (const LoggedMetric& metric : metrics) {
    reports::LevelCurves curves(results_, filter_, axes);
    read_buckets(
        database_, jobs_, metric, kStudyBuckets,
        [&](std::int64_t job, std::span<const reports::Bucket> buckets) {
          for (const reports::Run* run : runs_by_job_.at(job))
            curves.add(*run, buckets);
        });
    std::ranges::move(curves.finish(metric.title), std::back_inserter(charts));
  }
  return charts;
}

}  // namespace ablate

#include "harness/results/points.h"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <set>

#include "harness/ingest/formats/split_rule.h"

namespace ablate {
namespace {

/// A stored summary has this many stretches at most. A shorter curve is exact.
constexpr int kSummaryStretches = 4096;
constexpr size_t kJobsPerQuery = 32;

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

/// Takes big-endian numbers in turn from a bytea, which may be null.
class PackedNumbers {
 public:
  explicit PackedNumbers(const auto& field)
      : bytes_(field.is_null() ? pqxx::bytes()
                               : field.template as<pqxx::bytes>()) {}

  size_t left() const { return bytes_.size() - taken_; }
  std::int64_t integer() {
    return static_cast<std::int64_t>(be64toh(take<std::uint64_t>()));
  }
  double number() { return std::bit_cast<double>(integer()); }
  float real() { return std::bit_cast<float>(be32toh(take<std::uint32_t>())); }

 private:
  template <typename Bits>
  Bits take() {
    Bits bits = 0;
    std::memcpy(&bits, &bytes_[taken_], sizeof bits);
    taken_ += sizeof bits;
    return bits;
  }

  pqxx::bytes bytes_;
  size_t taken_ = 0;
};

/// From a row with the fields of the SQL type packed_curve.
void unpack_curve(const auto& row, std::vector<reports::Bucket>& buckets) {
  PackedNumbers steps(row["steps"]);
  PackedNumbers means(row["means"]);
  PackedNumbers seconds(row["seconds"]);
  PackedNumbers extremes(row["extremes"]);
  const auto first_step = row["first_step"].as(std::int64_t{0});
  const auto stride = row["stride"].as(std::int64_t{0});
  buckets.clear();
  for (std::int64_t i = 0; means.left() > 0; ++i) {
    reports::Bucket bucket{
        steps.left() > 0 ? steps.integer() : first_step + (i * stride),
        means.number(), seconds.real()};
    // As in pack_curve: a sum of such values could overflow.
    if (std::abs(bucket.mean) >= 1e290) bucket.mean = HUGE_VAL;
    if (extremes.left() > 0) {
      bucket.count = extremes.integer();
      bucket.lowest = extremes.number();
      bucket.lowest_step = extremes.integer();
      bucket.highest = extremes.number();
      bucket.highest_step = extremes.integer();
    }
    buckets.push_back(bucket);
  }
}

/// $1 to $5 of the queries below: the jobs, the curve's key, and the jobs'
/// task.
pqxx::params curve_parameters(std::span<const std::int64_t> jobs,
                              const LoggedMetric& metric) {
  return pqxx::params{std::vector(jobs.begin(), jobs.end()),
                      std::string(metric.validation ? "validation" : ""),
                      metric.validation ? metric.task : std::string(),
                      metric.name, metric.task};
}

/// For the jobs that have ended and have none yet.
void store_summaries(Database& database, std::span<const std::int64_t> jobs,
                     const LoggedMetric& metric) {
  pqxx::params parameters = curve_parameters(jobs, metric);
  parameters.append(kSummaryStretches);
  try {
    database.exec(R"sql(
        WITH unsummarised AS MATERIALIZED (
          SELECT id, attempt, discarded_attempts FROM job j
          WHERE id = ANY ($1) AND state NOT IN ('queued', 'running')
            AND ($2 <> '' OR points_task(kind, subject) = $5) AND (
              SELECT (s.attempt, s.discarded_attempts) = (j.attempt, j.discarded_attempts)
              FROM curve_summary s
              WHERE (job_id, split, task, metric) = (j.id, $2, $3, $4)) IS NOT TRUE
          ORDER BY id)
        INSERT INTO curve_summary
        SELECT id, $2, $3, $4, attempt, discarded_attempts, packed.*
        FROM unsummarised, pack_curve(id, $2, $3, $4, -final_step(), final_step(), $6) AS packed
        ON CONFLICT (job_id, split, task, metric) DO UPDATE SET
          attempt = excluded.attempt, discarded_attempts = excluded.discarded_attempts,
          width = excluded.width, first_step = excluded.first_step, stride = excluded.stride,
          steps = excluded.steps, means = excluded.means, seconds = excluded.seconds,
          extremes = excluded.extremes)sql",
                  parameters);
  } catch (const pqxx::disk_full&) {  // NOLINT(bugprone-empty-catch)
    // The curves are then read from their points.
  }
}

}  // namespace

std::string LoggedMetric::family() const {
  return validation ? "validation " + shown_name : shown_name;
}

std::string LoggedMetric::title() const {
  return one_of_several && !task.empty() ? family() + ", " + shown_task
                                         : family();
}

std::vector<LoggedMetric> logged_metrics(Database& database,
                                         const std::vector<std::int64_t>& jobs,
                                         const ShownName& shown) {
  // The recursion hops along the index from one metric to the next, so the time
  // does not depend on the number of points.
  const auto rows = database.exec(R"sql(
      WITH RECURSIVE found AS (
        SELECT id AS job, points_task(kind, subject) AS task, first.* FROM job, LATERAL (
          SELECT metric, step FROM point WHERE job_id = id
          ORDER BY metric, step LIMIT 1) AS first
        WHERE id = ANY ($1)
        UNION ALL
        SELECT job, task, next.* FROM found, LATERAL (
          SELECT metric, step FROM point WHERE job_id = job AND metric > found.metric
          ORDER BY metric, step LIMIT 1) AS next)
      SELECT metric, false, task, count(*) OVER (PARTITION BY metric) > 1, min(step), max((
        SELECT step FROM point WHERE job_id = job AND metric = found.metric
        ORDER BY step DESC LIMIT 1))
      FROM found GROUP BY metric, task
      UNION ALL
      SELECT metric COLLATE "C", true, task, count(*) OVER (PARTITION BY metric) > 1,
        min(step), max(step)
      FROM score WHERE job_id = ANY ($1) AND split = 'validation' AND step <> final_step()
      GROUP BY metric, task
      ORDER BY 1, 2, 3)sql",
                                  pqxx::params{jobs});
  std::vector<LoggedMetric> metrics;
  for (const auto& [name, validation, task, several, first, last] :
       rows.iter<std::string, bool, std::string, bool, std::int64_t,
                 std::int64_t>()) {
    metrics.push_back({name, validation, task, several, first, last,
                       shown(name), shown(task)});
  }
  drop_logged_twins(database, jobs, metrics);
  std::ranges::stable_sort(metrics, {}, [](const LoggedMetric& metric) {
    return std::pair(metric.name != "loss",
                     !is_loss(metric) && !metric.validation);
  });
  return metrics;
}

std::vector<LoggedMetric> main_metrics(std::vector<LoggedMetric> metrics,
                                       const std::string& primary) {
  constexpr size_t kMostFamilies = 4;
  constexpr size_t kMostWithTasks = 16;
  const auto is_minor = [&](const LoggedMetric& metric) {
    return !is_loss(metric) && !metric.name.ends_with(primary) &&
           !metric.name.starts_with("validation_");
  };
  if (!std::ranges::all_of(metrics, is_minor)) std::erase_if(metrics, is_minor);
  std::set<std::string> families;
  std::vector<LoggedMetric> chosen;
  for (LoggedMetric& metric : metrics) {
    families.insert(metric.family());
    if (families.size() > kMostFamilies || chosen.size() == kMostWithTasks)
      break;
    chosen.push_back(std::move(metric));
  }
  return chosen;
}

std::vector<LoggedMetric> metrics_called(
    const std::vector<LoggedMetric>& metrics, const std::string& title) {
  std::vector<LoggedMetric> found;
  for (const LoggedMetric& metric : metrics) {
    if (metric.title() == title || metric.family() == title)
      found.push_back(metric);
  }
  return found;
}

void read_buckets(Database& database, std::span<const std::int64_t> jobs,
                  const LoggedMetric& metric, const reports::CurveView& view,
                  const BucketReader& reader) {
  const double steps =
      static_cast<double>(view.to) - static_cast<double>(view.from);
  std::vector<reports::Bucket> buckets;
  for (size_t start = 0; start < jobs.size(); start += kJobsPerQuery) {
    const auto some =
        jobs.subspan(start, std::min(kJobsPerQuery, jobs.size() - start));
    store_summaries(database, some, metric);
    pqxx::params parameters = curve_parameters(some, metric);
    parameters.append_multi(std::vector{view.from, view.to});
    parameters.append(std::min<size_t>(2 * view.points, kSummaryStretches));
    parameters.append(steps / static_cast<double>(view.fewest_points()));
    // LIMIT leaves the points unread where there is a summary that will do.
    const auto rows = database.exec(R"sql(
        SELECT turn, packed.* FROM unnest($1::bigint[]) WITH ORDINALITY AS wanted (id, turn),
        LATERAL (
          SELECT attempt, discarded_attempts FROM job
          WHERE id = wanted.id AND ($2 <> '' OR points_task(kind, subject) = $5) LIMIT 1) AS j,
        LATERAL (
          SELECT width, first_step, stride, steps, means, seconds, extremes FROM curve_summary
          WHERE (job_id, split, task, metric, attempt, discarded_attempts)
            = (wanted.id, $2, $3, $4, j.attempt, j.discarded_attempts) AND width <= $9::float8
          UNION ALL
          SELECT * FROM pack_curve(wanted.id, $2, $3, $4, $6, $7, $8)
          LIMIT 1) AS packed
        ORDER BY turn)sql",
                                    parameters);
    for (const auto row : rows) {
      unpack_curve(row, buckets);
      reader(start + row["turn"].as<size_t>() - 1, buckets);
    }
  }
}

}  // namespace ablate

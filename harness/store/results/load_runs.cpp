#include "harness/store/results/load_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "schema/counts.h"

namespace ablate {
namespace {

using reports::Number;

/// Each query streams, so only the results themselves are held in memory.
class RunLoader {
 public:
  RunLoader(Snapshot& snapshot, const Outline& outline)
      : snapshot_(snapshot),
        study_(outline.id),
        metric_(snapshot.quote(outline.results.metric)),
        results_(outline.results) {}

  reports::Results load() && {
    read_runs();
    read_tuning();
    read_jobs();
    read_examples();
    read_tasks();
    return std::move(results_);
  }

 private:
  void read_runs() {
    const LevelIndex index(results_.axes);
    const std::string query = fmt::format(R"sql(
        SELECT r.id, r.seed, r.levels, r.state, coalesce(r.error, ''), s.test, s.validation
        FROM current_run r LEFT JOIN LATERAL (
          SELECT max(value) FILTER (WHERE split = 'test') AS test,
            max(value) FILTER (WHERE split = 'validation') AS validation
          FROM overall_scores(r.id) WHERE metric = {} AND is_finite(value)
        ) AS s ON r.state = 'succeeded'
        WHERE r.study_id = {} ORDER BY r.id)sql",
                                          metric_, study_);
    std::vector<reports::Run>& runs = results_.runs;
    for (const auto& [id, seed, levels, state, error, test, validation] :
         snapshot_.stream<std::int64_t, std::int64_t, std::string_view,
                          std::string, std::string, Number, Number>(query)) {
      runs.push_back({.id = id,
                      .seed = seed,
                      .levels = index(Json::parse(levels)),
                      .state = state,
                      .error = error,
                      .score = test,
                      .validation = validation});
    }
    for (reports::Run& run : runs) by_id_[run.id] = &run;
    const auto any = [&](Number reports::Run::* score) {
      return std::ranges::any_of(
          runs, [&](auto& run) { return (run.*score).has_value(); });
    };
    if (!any(&reports::Run::score) && any(&reports::Run::validation)) {
      results_.split = "validation";
      for (reports::Run& run : runs) run.score = run.validation;
    }
  }

  void read_tuning() {
    for (const auto& [id] : snapshot_.stream<std::int64_t>(fmt::format(
             "SELECT run_id FROM tuned_runs({}) WHERE NOT selected", study_))) {
      by_id_.at(id)->selected = false;
    }
  }

  /// A job's time includes the attempts that it resumed from.
  void read_jobs() {
    const std::string query = fmt::format(R"sql(
        SELECT r.id, j.id, j.scored, a.seconds, a.memory, a.trainable
        FROM run r JOIN run_job rj ON rj.run_id = r.id JOIN job j ON j.id = rj.job_id,
        LATERAL (
          SELECT extract(epoch FROM sum(finished_at - started_at)) AS seconds,
            max(peak_memory) AS memory,
            max(CASE jsonb_typeof(facts -> 'trainable_parameters') WHEN 'number'
              THEN (facts -> 'trainable_parameters')::float8 END) AS trainable
          FROM attempt WHERE job_id = j.id
            AND (number = j.attempt OR state IN ('interrupted', 'lost'))) AS a
        WHERE r.study_id = {} AND r.current ORDER BY j.id)sql",
                                          study_);
    std::int64_t previous = 0;
    for (const auto& [id, job, scored, seconds, memory, trainable] :
         snapshot_.stream<std::int64_t, std::int64_t, bool, Number, Number,
                          Number>(query)) {
      reports::Run& run = *by_id_.at(id);
      run.jobs.push_back(job);
      run.peak_memory = std::max(run.peak_memory, memory);
      run.trainable_parameters = std::max(run.trainable_parameters, trainable);
      if (!seconds) continue;
      run.seconds = run.seconds.value_or(0) + *seconds;
      if (std::exchange(previous, job) == job) continue;
      results_.seconds += *seconds;
      if (scored) results_.scoring_seconds += *seconds;
    }
  }

  std::string weighted_sum(const Counts& weights) const {
    std::string sum = "0";
    for (const auto& [name, weight] : weights) {
      sum += fmt::format(" + {} * coalesce((counts ->> {})::float8, 0)", weight,
                         snapshot_.quote(name));
    }
    return sum;
  }

  void read_examples() {
    const RatioMetric* metric = ratio_metric(results_.metric);
    if (metric == nullptr) return;
    const std::string query = fmt::format(
        R"sql(
        SELECT c.job_id, c.task, e.ids, e.above, e.below FROM (
          SELECT DISTINCT job_id, task, split, step
          FROM run r JOIN chosen_examples ON run_id = r.id
          WHERE r.study_id = {} AND r.current AND split = {}) AS c,
        LATERAL (
          SELECT array_to_json(array_agg(example)) AS ids,
            array_to_json(array_agg(above)) AS above, array_to_json(array_agg(below)) AS below
          FROM (
            SELECT example, {} AS above, {} AS below FROM example
            WHERE (job_id, task, split, step) = (c.job_id, c.task, c.split, c.step)
            ORDER BY example COLLATE "C") AS ordered) AS e)sql",
        study_, snapshot_.quote(results_.split),
        weighted_sum(metric->numerator), weighted_sum(metric->denominator));
    std::map<std::pair<std::string, std::string>,
             std::shared_ptr<const reports::ExampleSet>>
        sets;
    for (const auto& [job, task, ids, above, below] :
         snapshot_.stream<std::int64_t, std::string, std::string,
                          std::string_view, std::string_view>(query)) {
      // JSON gives NaN and the infinities as strings.
      if (above.find('"') != std::string::npos ||
          below.find('"') != std::string::npos)
        continue;
      auto& set = sets[{task, ids}];
      if (!set) {
        set = std::make_shared<reports::ExampleSet>(
            task, Json::parse(ids).get<std::vector<std::string>>());
      }
      examples_[{job, task}] = std::make_shared<reports::ScoredExamples>(
          job, set, Json::parse(above).get<std::vector<float>>(),
          Json::parse(below).get<std::vector<float>>());
    }
  }

  /// Null unless the examples' counts are what the score came from.
  std::shared_ptr<const reports::ScoredExamples> examples_behind(
      std::int64_t job, const std::string& task, double score) const {
    const auto found = examples_.find({job, task});
    if (found == examples_.end()) return nullptr;
    const auto total = [](const std::vector<float>& parts) {
      return std::accumulate(parts.begin(), parts.end(), 0.0);
    };
    const double counted = ratio_metric(results_.metric)
                               ->score(total(found->second->numerators),
                                       total(found->second->denominators));
    return std::abs(counted - score) <= 1e-5 * std::abs(score) ? found->second
                                                               : nullptr;
  }

  void read_tasks() {
    const std::string query =
        fmt::format(R"sql(
        SELECT r.id, c.job_id, c.task, c.value FROM run r JOIN chosen_score c ON c.run_id = r.id
        WHERE r.study_id = {} AND r.current AND c.split = {} AND c.metric = {}
        ORDER BY c.task COLLATE "C")sql",
                    study_, snapshot_.quote(results_.split), metric_);
    for (const auto& [id, job, task, score] :
         snapshot_.stream<std::int64_t, std::int64_t, std::string, double>(
             query)) {
      reports::Run& run = *by_id_.at(id);
      if (run.score)
        run.tasks.push_back({task, score, examples_behind(job, task, score)});
    }
  }

  Snapshot& snapshot_;
  std::int64_t study_;
  std::string metric_;  // Quoted.
  reports::Results results_;
  std::unordered_map<std::int64_t, reports::Run*> by_id_;
  std::map<std::pair<std::int64_t, std::string>,
           std::shared_ptr<const reports::ScoredExamples>>
      examples_;
};

}  // namespace

reports::Results load_runs(Snapshot& snapshot, const Outline& outline) {
  return RunLoader(snapshot, outline).load();
}

}  // namespace ablate

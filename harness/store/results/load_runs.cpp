#include "harness/store/results/load_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <numeric>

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
    read_scores();
    read_examples();
    return std::move(results_);
  }

 private:
  void read_runs() {
    const LevelIndex index(results_.axes);
    // The seeds of a cell follow each other.
    std::string last_levels;
    std::vector<reports::Run>& runs = results_.runs;
    for (const auto& [id, seed, levels, state, error] :
         snapshot_.stream<std::int64_t, std::int64_t, std::string_view,
                          std::string, std::string>(fmt::format(R"sql(
        SELECT id, seed, levels, state, coalesce(error, '') FROM current_run
        WHERE study_id = {} ORDER BY id)sql",
                                                                study_))) {
      runs.push_back({.id = id,
                      .seed = seed,
                      .levels = levels == last_levels
                                    ? runs.back().levels
                                    : index(Json::parse(levels)),
                      .state = state,
                      .error = error});
      last_levels = levels;
    }
    by_id_.reserve(runs.size());
    for (reports::Run& run : runs) by_id_[run.id] = &run;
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
        SELECT r.id, j.id, j.scored, date_part('epoch', a.finished_at - a.started_at),
          a.peak_memory, CASE jsonb_typeof(a.facts -> 'trainable_parameters')
            WHEN 'number' THEN (a.facts -> 'trainable_parameters')::float8 END
        FROM run r JOIN run_job rj ON rj.run_id = r.id JOIN job j ON j.id = rj.job_id
        LEFT JOIN attempt a ON a.job_id = j.id
          AND (a.number = j.attempt OR a.state IN ('interrupted', 'lost'))
        WHERE r.study_id = {} AND r.current ORDER BY j.id, a.number, r.id)sql",
                                          study_);
    // A shared job adds to the study's time through its first run alone.
    std::pair<std::int64_t, std::int64_t> counted;
    for (const auto& [id, job, scored, seconds, memory, trainable] :
         snapshot_.stream<std::int64_t, std::int64_t, bool, Number, Number,
                          Number>(query)) {
      reports::Run& run = *by_id_.at(id);
      if (run.jobs.empty() || run.jobs.back() != job) run.jobs.push_back(job);
      if (counted.first != job) counted = {job, id};
      run.peak_memory = std::max(run.peak_memory, memory);
      run.trainable_parameters = std::max(run.trainable_parameters, trainable);
      if (!seconds) continue;
      run.seconds = run.seconds.value_or(0) + *seconds;
      if (counted.second != id) continue;
      results_.seconds += *seconds;
      if (scored) results_.scoring_seconds += *seconds;
    }
  }

  /// The mean as overall_scores takes it. Puts the tasks in order.
  static Number mean_of(std::vector<reports::TaskScore>& tasks) {
    if (tasks.empty()) return std::nullopt;
    std::ranges::sort(tasks, {}, [](const reports::TaskScore& task) {
      return std::tie(task.task, task.job);
    });
    double sum = 0;
    for (const reports::TaskScore& task : tasks) sum += task.score;
    return std::isfinite(sum) ? sum / static_cast<double>(tasks.size())
                              : Number();
  }

  void read_scores() {
    std::vector<reports::Run>& runs = results_.runs;
    std::vector<std::vector<reports::TaskScore>> validation(runs.size());
    const std::string query = fmt::format(R"sql(
        SELECT r.id, c.split = 'test', c.job_id, c.task, c.value
        FROM run r JOIN chosen_score c ON c.run_id = r.id
        WHERE r.study_id = {} AND r.current AND c.metric = {} AND NOT c.partial
          AND c.split IN ('test', 'validation'))sql",
                                          study_, metric_);
    for (const auto& [id, is_test, job, task, score] :
         snapshot_.stream<std::int64_t, bool, std::int64_t, std::string,
                          double>(query)) {
      reports::Run* run = by_id_.at(id);
      if (run->state != "succeeded") continue;
      (is_test ? run->tasks : validation[run - runs.data()])
          .push_back({.task = task, .score = score, .job = job});
    }
    bool any_test = false;
    bool any_validation = false;
    for (size_t i = 0; i < runs.size(); ++i) {
      runs[i].score = mean_of(runs[i].tasks);
      runs[i].validation = mean_of(validation[i]);
      any_test = any_test || runs[i].score;
      any_validation = any_validation || runs[i].validation;
    }
    if (!any_test && any_validation) results_.split = "validation";
    for (size_t i = 0; i < runs.size(); ++i) {
      if (!any_test) {
        runs[i].score = runs[i].validation;
        runs[i].tasks = std::move(validation[i]);
      }
      if (!runs[i].score) runs[i].tasks.clear();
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
    for (reports::Run& run : results_.runs) {
      for (reports::TaskScore& task : run.tasks)
        task.examples = examples_behind(task.job, task.task, task.score);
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

  Snapshot& snapshot_;
  std::int64_t study_;
  std::string metric_;  // Quoted.
  reports::Results results_;
  boost::unordered_flat_map<std::int64_t, reports::Run*> by_id_;
  std::map<std::pair<std::int64_t, std::string>,
           std::shared_ptr<const reports::ScoredExamples>>
      examples_;
};

}  // namespace

reports::Results load_runs(Snapshot& snapshot, const Outline& outline) {
  return RunLoader(snapshot, outline).load();
}

}  // namespace ablate

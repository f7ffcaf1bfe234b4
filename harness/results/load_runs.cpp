#include "harness/results/load_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "harness/results/load_examples.h"

namespace ablate {
namespace {

using reports::Number;

/// Each query streams, so only the results themselves are held in memory.
class RunLoader {
 public:
  RunLoader(ReadTransaction& snapshot, const Outline& outline, bool every_task)
      : snapshot_(snapshot),
        every_task_(every_task),
        study_(outline.id),
        metric_(snapshot.quote(outline.results.metric)),
        results_(outline.results) {}

  reports::Results load() && {
    read_runs();
    read_remarks();
    read_tuning();
    read_jobs();
    read_overall_scores();
    read_task_scores();
    load_examples(snapshot_, study_, results_);
    return std::move(results_);
  }

 private:
  void read_runs() {
    const LevelIndex index(results_.axes);
    // The seeds of a cell follow each other.
    std::string last_levels;
    std::vector<reports::Run>& runs = results_.runs;
    for (const auto& [id, seed, levels, state, error, cause] :
         snapshot_.stream<std::int64_t, std::int64_t, std::string_view,
                          std::string, std::string, std::string>(
             fmt::format(R"sql(
        SELECT id, seed, levels, state, coalesce(error, ''), coalesce(cause_of(error), '')
        FROM current_run
        WHERE study_id = {} ORDER BY id)sql",
                         study_))) {
      runs.push_back({.id = id,
                      .seed = seed,
                      .levels = levels == last_levels
                                    ? runs.back().levels
                                    : index(Json::parse(levels)),
                      .state = state,
                      .error = error,
                      .cause = cause});
      last_levels = levels;
    }
    by_id_.reserve(runs.size());
    for (reports::Run& run : runs) by_id_[run.id] = &run;
  }

  void read_remarks() {
    for (const auto& [id, note] :
         snapshot_.stream<std::int64_t, std::string>(fmt::format(R"sql(
        SELECT id, unnest(notes) FROM run
        WHERE study_id = {} AND current AND notes <> '{{}}')sql",
                                                                 study_))) {
      by_id_.at(id)->notes.push_back(note);
    }
    for (const auto& [accepted, text, runs] :
         snapshot_.stream<bool, std::string, size_t>(fmt::format(R"sql(
        WITH counted AS NOT MATERIALIZED (
          SELECT * FROM run WHERE study_id = {} AND current AND discarded IS NULL)
        SELECT true, accepted, count(*) FROM counted WHERE accepted IS NOT NULL GROUP BY 2
        UNION ALL
        SELECT false, min(a.warning), count(DISTINCT r.id)
        FROM counted r JOIN run_job ON run_id = r.id JOIN attempt a USING (job_id)
        WHERE a.state = 'succeeded' AND a.warning IS NOT NULL AND r.cancelled IS NULL
        GROUP BY cause_of(a.warning) ORDER BY 3 DESC, 2)sql",
                                                                 study_))) {
      (accepted ? results_.accepted : results_.warnings)
          .push_back({text, runs});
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
        SELECT r.id, j.id, j.scored AND (j.kind <> 'command' OR NOT EXISTS (
            SELECT FROM run_job JOIN job ON id = job_id WHERE kind = 'evaluate' AND run_id = (
              SELECT id FROM run WHERE study_id = {0} AND current LIMIT 1))),
          date_part('epoch', a.finished_at - a.started_at),
          a.peak_memory, numeric_fact(a.facts, 'trainable_parameters'),
          CASE a.number WHEN j.attempt
            THEN numeric_fact(a.facts, 'truncated_training_prompts') END,
          (a.facts -> 'emulated_16_bit' = 'true') IS TRUE,
          CASE a.number WHEN j.attempt THEN a.facts ->> 'tokenization' END
        FROM run r JOIN run_job rj ON rj.run_id = r.id JOIN job j ON j.id = rj.job_id
        LEFT JOIN attempt a ON a.job_id = j.id
          AND (a.number = j.attempt OR a.state IN ('interrupted', 'lost', 'paused'))
        WHERE r.study_id = {0} AND r.current ORDER BY j.id, a.number, r.id)sql",
                                          study_);
    // A shared job adds to the study's time through its first run alone.
    std::pair<std::int64_t, std::int64_t> counted;
    for (const auto& [id, job, scored, seconds, memory, trainable, truncated,
                      emulated, tokenization] :
         snapshot_
             .stream<std::int64_t, std::int64_t, bool, Number, Number, Number,
                     Number, bool, std::optional<std::string_view>>(query)) {
      reports::Run& run = *by_id_.at(id);
      if (run.jobs.empty() || run.jobs.back() != job) run.jobs.push_back(job);
      if (counted.first != job) counted = {job, id};
      run.peak_memory = std::max(run.peak_memory, memory);
      run.trainable_parameters = std::max(run.trainable_parameters, trainable);
      run.emulated = run.emulated || emulated;
      if (tokenization && results_.metric == "perplexity") {
        run.tokenization += std::hash<std::string_view>()(*tokenization);
      }
      run.truncated_in_training += static_cast<std::uint32_t>(
          std::clamp(truncated.value_or(0), 0.0, 1e9));
      // An imported run whose time is unknown has none.
      if (seconds.value_or(0) == 0) continue;
      run.seconds = run.seconds.value_or(0) + *seconds;
      if (counted.second != id) continue;
      results_.seconds += *seconds;
      if (scored) results_.scoring_seconds += *seconds;
    }
  }

  void read_overall_scores() {
    // A look-up for each run: as a join, it would go through every study.
    const std::string query = fmt::format(R"sql(
        SELECT r.id, o.split = 'test', o.value, o.tasks::text
        FROM run r, LATERAL (
          SELECT * FROM overall_score WHERE run_id = r.id AND metric = {}
            AND split IN ('test', 'validation')) AS o
        WHERE r.study_id = {} AND r.current AND is_finite(o.value))sql",
                                          metric_, study_);
    std::map<std::string, std::uint32_t> task_lists;
    bool any_test = false;
    for (const auto& [id, is_test, score, tasks] :
         snapshot_.stream<std::int64_t, bool, double, std::string>(query)) {
      reports::Run& run = *by_id_.at(id);
      if (run.state != "succeeded") continue;
      (is_test ? run.score : run.validation) = score;
      any_test = any_test || is_test;
      if (is_test) continue;
      run.validation_tasks =
          task_lists.try_emplace(tasks, task_lists.size()).first->second;
    }
    if (any_test) results_.split = "test";
    if (any_test || task_lists.empty()) return;
    results_.split = "validation";
    for (reports::Run& run : results_.runs) run.score = run.validation;
  }

  void read_task_scores() {
    const std::string query = fmt::format(
        R"sql(
        SELECT r.id, c.job_id, c.task, c.value
        FROM run r JOIN chosen_score c ON c.run_id = r.id
        WHERE r.study_id = {} AND r.current AND c.metric = {} AND {}
          AND c.split = '{}')sql",
        study_, metric_, every_task_ ? "is_finite(c.value)" : "NOT c.partial",
        results_.split);
    for (const auto& [id, job, task, score] :
         snapshot_.stream<std::int64_t, std::int64_t, std::string, double>(
             query)) {
      reports::Run& run = *by_id_.at(id);
      if (every_task_ ? run.state == "succeeded" : run.score.has_value())
        run.tasks.push_back({.task = task, .score = score, .job = job});
    }
    for (reports::Run& run : results_.runs) {
      std::ranges::sort(run.tasks, {}, [](const reports::TaskScore& task) {
        return std::tie(task.task, task.job);
      });
    }
  }

  ReadTransaction& snapshot_;
  bool every_task_;
  std::int64_t study_;
  std::string metric_;  // Quoted.
  reports::Results results_;
  boost::unordered_flat_map<std::int64_t, reports::Run*> by_id_;
};

}  // namespace

reports::Results load_runs(ReadTransaction& snapshot, const Outline& outline,
                           bool every_task) {
  return RunLoader(snapshot, outline, every_task).load();
}

}  // namespace ablate

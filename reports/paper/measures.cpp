#include "reports/paper/measures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/errors.h"

namespace ablate::reports {
namespace {

std::vector<std::string> each_once(const std::vector<std::string>& words,
                                   const std::string& otherwise) {
  std::vector<std::string> distinct;
  for (const std::string& word : words) {
    if (std::ranges::count(distinct, word) == 0) distinct.push_back(word);
  }
  return distinct.empty() ? std::vector{otherwise} : distinct;
}

/// Makes one task's score each run's own.
Results on_task(Results results, const std::string& task) {
  for (Run& run : results.runs) {
    std::erase_if(run.tasks,
                  [&](const TaskScore& own) { return own.task != task; });
    run.tasks.resize(std::min<size_t>(run.tasks.size(), 1));
    run.score = run.tasks.empty() ? Number() : run.tasks.front().score;
  }
  return results;
}

void require_shares(const Measure& measure) {
  for (const Run& run : measure.results().runs) {
    if (std::abs(run.score.value_or(0)) <= 1 + 1e-6) continue;
    throw InputError(fmt::format(
        "--percent is for scores out of 1, and a run has {} = {:g}; take it "
        "out of --percent",
        measure.metric, *run.score));
  }
}

void add_scored(const PaperSource& source, const PaperRequest& request,
                const std::string& metric, Measures& measures) {
  const Results& study = source.report.results();
  const auto goal = goal_of(study, metric);
  const size_t first = measures.all.size();
  std::optional<Results> by_task;
  for (const std::string& task : measures.tasks) {
    if (task.empty()) continue;
    Results results;
    if (task == kMeanTask) {
      results = metric == study.metric ? study : source.scores(metric, false);
    } else {
      if (!by_task) by_task = source.scores(metric, true);
      results = on_task(*by_task, task);
    }
    if (std::ranges::none_of(results.runs,
                             [](const Run& run) { return !!run.score; }))
      continue;
    if (metric != study.metric) results.margin.reset();
    Measure& measure = measures.all.emplace_back();
    measure.metric = metric;
    measure.task = task;
    measure.goal = goal;
    measure.analysis = arrange(std::move(results));
  }
  const auto own = std::span(measures.all).subspan(first);
  if (own.empty()) {
    throw InputError(fmt::format(
        "no run of {} has a score of {} {}", study.study, metric,
        source.names.tasks.size() > 1
            ? "there; if only some tasks have it, name those with --tasks"
            : "yet"));
  }
  const bool is_asked = std::ranges::count(request.percent, metric) > 0;
  if (is_asked) std::ranges::for_each(own, require_shares);
  const bool in_points =
      is_asked || std::ranges::all_of(own, [](const Measure& measure) {
        return measure.results().out_of_one;
      });
  for (Measure& measure : own) measure.factor = in_points ? 100 : 1;
}

void add_rated(const PaperSource& source, const std::string& criterion,
               Measures& measures) {
  const Results& study = source.report.results();
  Measure& measure = measures.all.emplace_back();
  measure.metric = criterion;
  measure.goal = goal_of(study, criterion);
  measure.analysis = arrange(study);
  for (const CriterionSummary& summary :
       summarise_ratings(measure.analysis, source.ratings())) {
    if (summary.name != criterion) continue;
    for (const auto& [cell, mean] : summary.cells)
      measure.ratings[cell->levels] = mean;
  }
}

std::vector<std::string> rated_criteria(const PaperSource& source) {
  std::vector<std::string> criteria;
  for (const CriterionSummary& summary :
       summarise_ratings(source.report.analysis, source.ratings())) {
    if (std::ranges::count(source.names.metrics, summary.name) == 0)
      criteria.push_back(summary.name);
  }
  return criteria;
}

}  // namespace

std::vector<std::string> overall_metrics(const PaperSource& source) {
  std::vector<std::string> metrics{source.report.results().metric};
  for (const std::string& metric : source.names.metrics) {
    if (metric != metrics.front() && metric.find(':') == std::string::npos)
      metrics.push_back(metric);
  }
  std::ranges::copy(rated_criteria(source), std::back_inserter(metrics));
  return metrics;
}

Measures load_measures(const PaperSource& source, const PaperRequest& request) {
  const Results& study = source.report.results();
  if (source.names.metrics.empty())
    throw InputError(fmt::format("no run of {} has a score yet", study.study));
  Measures measures;
  measures.metrics = each_once(request.metrics, study.metric);
  measures.tasks = each_once(request.tasks, kMeanTask);
  const auto criteria = rated_criteria(source);
  const auto is_criterion = [&](const std::string& name) {
    return std::ranges::count(criteria, name) > 0;
  };
  std::vector<std::string> known = source.names.metrics;
  std::ranges::copy(criteria, std::back_inserter(known));
  for (const std::string& metric : request.metrics)
    require_one_of(metric, known, "metric or rated criterion", "--metrics");
  for (const std::string& metric : request.percent)
    require_one_of(metric, source.names.metrics, "metric", "--percent");
  known = source.names.tasks;
  known.emplace_back(kMeanTask);
  for (const std::string& task : measures.tasks)
    require_one_of(task, known, "task", "--tasks");
  if (std::ranges::any_of(measures.metrics, is_criterion))
    measures.tasks.emplace_back();
  for (const std::string& metric : measures.metrics) {
    if (is_criterion(metric)) {
      add_rated(source, metric, measures);
    } else {
      add_scored(source, request, metric, measures);
    }
  }
  return measures;
}

}  // namespace ablate::reports

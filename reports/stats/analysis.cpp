#include "reports/stats/analysis.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <map>
#include <set>

#include "reports/stats/failing_regions.h"
#include "reports/stats/leads.h"
#include "reports/stats/recommendation.h"

namespace ablate::reports {
namespace {

constexpr int kMostLevelsListed = 12;
/// Nobody holds twenty points to be no difference, so such a margin on scores
/// out of 1 was meant in points.
constexpr double kMarginInPoints = 0.2;

int level_count(const Results& results, size_t axis) {
  const Axis& found = results.axes[axis];
  return found.role == Role::kCompared ? static_cast<int>(found.levels.size())
                                       : 0;
}

/// By `within`, axis and level.
using FailureTable = std::map<std::tuple<Levels, size_t, int>, Failures>;

FailureTable count_failures(const Analysis& analysis) {
  FailureTable table;
  for (const Cell& cell : analysis.cells) {
    const Levels within = keep_role(*analysis.results, cell.levels, Role::kBy);
    Failures own;
    for (const Run* run : cell.runs) {
      if (is_failure(run->state)) ++own.failed;
      if (is_failure(run->state) || run->state == "succeeded") ++own.ended;
      if (cell.deterministic) break;
    }
    for (size_t axis = 0; axis < cell.levels.size(); ++axis) {
      Failures& failures = table[{within, axis, cell.levels[axis]}];
      failures.failed += own.failed;
      failures.ended += own.ended;
    }
  }
  return table;
}

/// The tests within one group.
class Comparer {
 public:
  Comparer(const Analysis& analysis, size_t group, const Estimator& estimator)
      : results_(*analysis.results),
        tasks_(analysis.tasks),
        group_(group),
        estimator_(estimator) {}

  std::vector<Contrast> contrasts(size_t axis) const {
    const int levels = level_count(results_, axis);
    const int baselines = levels <= kMostLevelsComparedPairwise ? levels : 1;
    std::vector<Contrast> found;
    for (int baseline = 0; baseline < baselines; ++baseline) {
      for (int level = baseline + 1; level < levels; ++level) {
        Comparison made =
            estimator_.compare(difference(axis, level, baseline), tasks_);
        // A `when` axis may not exist in this group at all.
        if (!exists(made.estimate) && made.omissions.missing.empty() &&
            made.omissions.identical.empty()) {
          continue;
        }
        found.push_back({group_, axis, level, baseline});
        record_comparison(std::move(made), found.back());
      }
    }
    give_verdicts(found, results_);
    return found;
  }

  void add_interactions(size_t axis, size_t other,
                        std::vector<Interaction>& found) const {
    for (int level = 1; level < level_count(results_, axis); ++level) {
      for (int at = 1; at < level_count(results_, other); ++at) {
        const Estimate estimate =
            estimator_.estimate(interaction_of({axis, level}, {other, at}));
        if (exists(estimate))
          found.push_back({group_, {axis, level}, {other, at}, estimate});
      }
    }
  }

  /// The effect of a level at each level of the condition's axis.
  std::vector<std::pair<int, Estimate>> by_level(Choice effect,
                                                 Choice condition,
                                                 int baseline = 0) const {
    const int levels = level_count(results_, condition.axis);
    std::vector<std::pair<int, Estimate>> found;
    for (int at = 0; at < levels; ++at) {
      if (levels > kMostLevelsListed && at != 0 && at != condition.level)
        continue;
      const auto [entry, is_new] = effects_at_.try_emplace(
          {effect.axis, effect.level, baseline, condition.axis, at});
      if (is_new) {
        entry->second = estimator_.estimate(difference(
            effect.axis, effect.level, baseline, {{condition.axis, at}}));
      }
      found.emplace_back(at, entry->second);
    }
    return found;
  }

 private:
  static bool exists(const Estimate& estimate) {
    return estimate.runs > 0 || estimate.inseparable;
  }

  const Results& results_;
  const std::vector<std::string>& tasks_;
  size_t group_;
  const Estimator& estimator_;
  mutable std::map<std::tuple<size_t, int, int, size_t, int>, Estimate>
      effects_at_;
};

void add_cells_and_groups(Analysis& analysis) {
  const Results& results = *analysis.results;
  std::vector<Cell> cells = cells_of(results);
  if (!results.design.matched()) mark_failing_regions(results, cells);
  const auto listed =
      static_cast<size_t>(std::ranges::count_if(cells, &Cell::listed));
  analysis.cells.reserve(listed);
  analysis.unlisted.reserve(cells.size() - listed);
  std::vector<const Cell*> all;
  all.reserve(cells.size());
  for (Cell& cell : cells) {
    std::vector<Cell>& list = cell.listed ? analysis.cells : analysis.unlisted;
    all.push_back(&list.emplace_back(std::move(cell)));
  }
  analysis.groups = groups_of(results, all);
  for (Group& group : analysis.groups) recommend(results, group);
}

/// Numbers the runs so that comparisons need not look into their lists.
void number_alike_runs(std::vector<Run>& runs) {
  using Sets = std::vector<std::pair<std::string_view, const ExampleSet*>>;
  boost::unordered_flat_map<std::vector<std::int64_t>, std::uint32_t> by_jobs;
  by_jobs.reserve(runs.size());
  std::map<Sets, std::uint32_t> by_examples;
  std::map<Sets, std::uint32_t> by_tasks;
  Sets sets;
  for (Run& run : runs) {
    sets.clear();
    for (const TaskScore& task : run.tasks) {
      sets.emplace_back(task.task,
                        task.examples ? task.examples->set.get() : nullptr);
    }
    const auto [first, is_new] = by_jobs.emplace(run.jobs, &run - runs.data());
    run.same_jobs = first->second;
    if (!is_new) run.shares_jobs = runs[first->second].shares_jobs = true;
    run.same_examples =
        by_examples.try_emplace(sets, by_examples.size()).first->second;
    for (auto& [task, examples] : sets) examples = nullptr;
    run.same_tasks = by_tasks.try_emplace(sets, by_tasks.size()).first->second;
    run.same_results = hash_of_results(run);
  }
}

std::vector<std::string> several_tasks(const Results& results) {
  std::set<std::string> tasks;
  for (const Run& run : results.runs) {
    for (const TaskScore& task : run.tasks) tasks.insert(task.task);
  }
  if (tasks.size() < 2) return {};
  return {tasks.begin(), tasks.end()};
}

void add_tuned_edges(Analysis& analysis, size_t axis) {
  const std::vector<Json>& levels = analysis.results->axes[axis].levels;
  if (analysis.results->axes[axis].role != Role::kTuned || levels.size() < 2 ||
      !std::ranges::all_of(levels, &Json::is_number)) {
    return;
  }
  std::vector<size_t> wins(levels.size());
  size_t tuned = 0;
  for (const Cell& cell : analysis.cells) {
    if (cell.selected && cell.validation.mean &&
        cell.levels[axis] != kNoLevel) {
      ++wins[cell.levels[axis]];
      ++tuned;
    }
  }
  const auto [lowest, highest] = std::ranges::minmax_element(levels);
  for (const auto edge : {lowest, highest}) {
    const auto level = static_cast<int>(edge - levels.begin());
    if (wins[level] > 0) {
      analysis.edges.push_back(
          {{axis, level}, edge == lowest, wins[level], tuned});
    }
  }
}

/// Adds to `analysis` a group's trends on the axes that have this role there.
/// They are measured in `source`, where those axes are compared.
void add_trends(const Analysis& source, size_t group,
                const Estimator& estimator, Role role,
                const FailureTable& table, Analysis& analysis) {
  const Results& results = *source.results;
  const Levels& within = source.groups[group].within;
  for (size_t axis = 0; axis < results.axes.size(); ++axis) {
    if (analysis.results->axes[axis].role != role) continue;
    std::map<int, Failures> failures;
    for (const int level : ordered_levels(results.axes[axis])) {
      const auto found = table.find({within, axis, level});
      if (found != table.end() && found->second.ended > 0)
        failures[level] = found->second;
    }
    if (auto trend = trend_of(results, group, estimator, axis, failures,
                              source.contrasts)) {
      analysis.trends.push_back(std::move(*trend));
    }
  }
}

/// After pruning, only the winners would be left to show.
void add_tuned_trends(Analysis& analysis, const Bootstrap& bootstrap) {
  const Results& results = *analysis.results;
  const auto is_ordered = [](const Axis& axis) {
    return axis.role == Role::kTuned && !ordered_levels(axis).empty();
  };
  if (std::ranges::none_of(results.axes, is_ordered) ||
      std::ranges::count(results.runs, "pruned", &Run::state) > 0)
    return;
  auto compared = std::make_unique<Results>(results);
  for (Axis& axis : compared->axes) {
    if (axis.role == Role::kTuned) axis.role = Role::kCompared;
  }
  for (Run& run : compared->runs) run.selected = true;
  Analysis candidates{.results = std::move(compared)};
  add_cells_and_groups(candidates);
  const FailureTable failures = count_failures(candidates);
  for (size_t group = 0; group < candidates.groups.size(); ++group) {
    const Estimator estimator(*candidates.results, candidates.groups[group],
                              bootstrap);
    add_trends(candidates, group, estimator, Role::kTuned, failures, analysis);
  }
}

/// Only the scores show whether a share is out of 1 or of 100.
bool is_out_of_one(const Results& results) {
  return is_share(results.metric) &&
         std::ranges::all_of(results.runs, [](const Run& run) {
           return !run.score || (*run.score >= 0 && *run.score <= 1);
         });
}

bool margin_seems_in_points(const Results& results) {
  return results.margin >= kMarginInPoints && results.out_of_one &&
         std::ranges::any_of(results.runs,
                             [](const Run& run) { return !!run.score; });
}

std::vector<Interaction> interactions_of(const Results& results,
                                         std::span<const Comparer> comparers) {
  std::vector<Interaction> found;
  for (const Comparer& comparer : comparers) {
    for (size_t axis = 0; axis < results.axes.size(); ++axis) {
      for (size_t other = axis + 1; other < results.axes.size(); ++other)
        comparer.add_interactions(axis, other, found);
    }
  }
  adjust<Interaction>(found);
  for (Interaction& interaction : found) {
    if (!interaction.holds()) continue;
    const Comparer& comparer = comparers[interaction.group];
    interaction.by_level =
        comparer.by_level(interaction.effect, interaction.condition);
    interaction.other_by_level =
        comparer.by_level(interaction.condition, interaction.effect);
  }
  return found;
}

/// Keeps a contrast's widest reversal.
void look_for_reversal(const Comparer& comparer, Choice condition,
                       Contrast& contrast) {
  auto effects = comparer.by_level({contrast.axis, contrast.level}, condition,
                                   contrast.baseline);
  std::erase_if(effects, [](const auto& at) { return !at.second.delta; });
  if (effects.empty()) return;
  const auto delta = [](const auto& at) { return *at.second.delta; };
  const auto [lowest, highest] = std::ranges::minmax(effects, {}, delta);
  const double width = std::min(-delta(lowest), delta(highest));
  const auto& known = contrast.reversal;
  if (width >
      (known ? std::min(-delta(known->lowest), delta(known->highest)) : 0)) {
    contrast.reversal =
        std::make_shared<Reversal>(Reversal{condition.axis, lowest, highest});
  }
}

void add_reversals(std::span<const Comparer> comparers, Analysis& analysis) {
  // By group, axis and level: what its effect was shown to depend on.
  std::map<std::tuple<size_t, size_t, int>, std::vector<Choice>> conditions;
  for (const Interaction& held : analysis.interactions) {
    // One that every seed shows alike leaves no noise to test it by.
    const Estimate& estimate = held.estimate;
    const bool constant = !estimate.p && estimate.noise.seed_variance == 0 &&
                          std::abs(estimate.delta.value_or(0)) > 1e-9;
    if (!held.holds() && !constant) continue;
    for (const auto& [own, other] : {std::pair(held.effect, held.condition),
                                     std::pair(held.condition, held.effect)})
      conditions[{held.group, own.axis, own.level}].push_back(other);
  }
  for (Contrast& contrast : analysis.contrasts) {
    for (const int level : {contrast.level, contrast.baseline}) {
      for (const Choice condition :
           conditions[{contrast.group, contrast.axis, level}])
        look_for_reversal(comparers[contrast.group], condition, contrast);
    }
  }
}

}  // namespace

Analysis arrange(Results input) {
  input.out_of_one = is_out_of_one(input);
  const bool margin_dropped = margin_seems_in_points(input);
  if (margin_dropped) input.margin.reset();
  number_alike_runs(input.runs);
  Analysis analysis{.results = std::make_unique<Results>(std::move(input))};
  analysis.margin_dropped = margin_dropped;
  add_cells_and_groups(analysis);
  analysis.tasks = several_tasks(*analysis.results);
  return analysis;
}

Analysis analyse(Results input, const Analysis* same_numbers) {
  Analysis analysis = arrange(std::move(input));
  const Results& results = *analysis.results;
  find_close_rivals(results, analysis.cells, analysis.groups);
  analysis.identical = identical_levels(results);

  const Bootstrap bootstrap(results);
  FailureTable failures = count_failures(analysis);
  std::vector<Estimator> estimators;
  estimators.reserve(analysis.groups.size());
  for (const Group& group : analysis.groups) {
    if (estimators.emplace_back(results, group, bootstrap).fits_interactions())
      ++analysis.groups_with_interactions;
  }
  std::vector<Comparer> comparers;
  for (size_t group = 0; group < analysis.groups.size(); ++group) {
    const Comparer& comparer =
        comparers.emplace_back(analysis, group, estimators[group]);
    const Levels& within = analysis.groups[group].within;
    for (size_t axis = 0; axis < results.axes.size(); ++axis) {
      for (Contrast& contrast : comparer.contrasts(axis)) {
        contrast.level_failures = failures[{within, axis, contrast.level}];
        contrast.baseline_failures =
            failures[{within, axis, contrast.baseline}];
        analysis.contrasts.push_back(std::move(contrast));
      }
    }
  }
  if (same_numbers != nullptr) {
    analysis.interactions = same_numbers->interactions;
    for (size_t i = 0; i < analysis.contrasts.size(); ++i)
      analysis.contrasts[i].reversal = same_numbers->contrasts.at(i).reversal;
  } else {
    analysis.interactions = interactions_of(results, comparers);
    add_reversals(comparers, analysis);
  }
  for (size_t group = 0; group < estimators.size(); ++group) {
    add_trends(analysis, group, estimators[group], Role::kCompared, failures,
               analysis);
  }
  add_tuned_trends(analysis, bootstrap);
  for (size_t axis = 0; axis < results.axes.size(); ++axis) {
    add_tuned_edges(analysis, axis);
  }
  return analysis;
}

}  // namespace ablate::reports

#include "reports/stats/cells.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace ablate::reports {
namespace {

/// If a budget leaves more cells than this without runs, none is listed.
constexpr size_t kMostUnrunListed = 2000;

template <typename Value>
Summary summarise_runs(const Cell& cell, const Value& value_of) {
  std::vector<double> values;
  for (const Run* run : cell.runs) {
    if (run->state != "succeeded") continue;
    if (run->score && run->same_tasks != cell.same_tasks) continue;
    if (const Number value = std::invoke(value_of, *run)) {
      values.push_back(*value);
      if (cell.deterministic) break;
    }
  }
  return summarise(values);
}

void find_trouble(Cell& cell, const std::string& split) {
  std::vector<std::string> parts;
  cell.state = "succeeded";
  for (const char* state : std::span(kStates).subspan(1)) {
    const auto first = std::ranges::find(cell.runs, state, &Run::state);
    if (first == cell.runs.end()) continue;
    const bool others_stand =
        std::string_view(state) == "discarded" &&
        std::ranges::count(cell.runs, state, &Run::state) <
            std::ssize(cell.runs);
    if (!others_stand && precedence_of(state) < precedence_of(cell.state))
      cell.state = state;
    const std::string& error = (*first)->error;
    parts.push_back(fmt::format(
        "{} {}{}", std::ranges::count(cell.runs, state, &Run::state),
        state_words(state), error.empty() ? "" : ": " + error));
  }
  const auto unscored = std::ranges::count_if(cell.runs, [](const Run* run) {
    return run->state == "succeeded" && !run->score;
  });
  if (unscored > 0) {
    parts.push_back(fmt::format("{} without a {} score", unscored, split));
  }
  const auto unlike = std::ranges::count_if(cell.runs, [&](const Run* run) {
    return run->score && run->same_tasks != cell.same_tasks;
  });
  if (unlike > 0)
    parts.push_back(fmt::format("{} scored on other tasks", unlike));
  cell.trouble = fmt::format("{}", fmt::join(parts, "; "));
}

void count_endings(Cell& cell) {
  size_t kept = 0;
  size_t over_limits = 0;
  for (const Run* run : cell.runs) {
    if (run->state != "discarded") ++kept;
    if (run->state == "diverged") ++cell.diverged;
    if (run->state == "out_of_memory" || run->state == "timed_out")
      ++over_limits;
    if (is_unresolved(run->state)) ++cell.unresolved;
  }
  cell.over_limits = over_limits == kept && kept > 1;
  if (cell.over_limits) cell.unresolved = 0;
}

void count_awaited(const Results& results, std::vector<Cell>& cells) {
  std::map<Levels, size_t> awaited;
  for (const Cell& cell : cells) {
    if (cell.unresolved > 0)
      awaited[untuned(results, cell.levels)] += cell.unresolved;
  }
  if (awaited.empty()) return;
  for (Cell& cell : cells)
    cell.awaited = awaited[untuned(results, cell.levels)];
}

void summarise_cell(Cell& cell, const std::string& split) {
  std::ranges::sort(cell.runs, {}, &Run::seed);
  const Run& first = *cell.runs.front();
  cell.selected = first.selected;
  cell.deterministic = cell.runs.size() > 1 &&
                       std::ranges::all_of(cell.runs, [&](const Run* run) {
                         return run->same_jobs == first.same_jobs;
                       });
  cell.same_tasks =
      std::ranges::max(cell.runs, {}, [](const Run* run) {
        return std::pair(run->score.has_value(), run->tasks.size());
      })->same_tasks;
  count_endings(cell);
  find_trouble(cell, split);
  cell.score = summarise_runs(cell, &Run::score);
  cell.validation = summarise_runs(cell, &Run::validation);
  cell.seconds = summarise_runs(cell, &Run::seconds).mean;
  cell.peak_memory = summarise_runs(cell, &Run::peak_memory).mean;
  cell.trainable_parameters =
      summarise_runs(cell, &Run::trainable_parameters).mean;
  for (const Run* run : cell.runs) {
    cell.emulated = cell.emulated || run->emulated;
    if (run->score && (!cell.deterministic || run == &first))
      cell.flagged.add(run->flagged);
  }
}

void add_unrun(const Results& results, std::map<Levels, Cell>& by_levels) {
  if (results.design.cells.empty()) return;
  std::set<Levels> ran;
  for (const Run& run : results.runs) ran.insert(untuned(results, run.levels));
  auto latest = by_levels.end();
  size_t unrun = 0;
  for (const Levels& own : results.design.cells) {
    Levels levels = untuned(results, own);
    if (ran.contains(levels)) continue;
    latest = by_levels.try_emplace(latest, std::move(levels));
    if (latest->second.state.empty()) ++unrun;
    latest->second.state = kNotRun;
  }
  if (unrun == 0 || unrun + results.excluded.size() <= kMostUnrunListed) return;
  for (auto& [levels, cell] : by_levels) cell.listed = !cell.runs.empty();
}

}  // namespace

Summary summarise(std::span<const double> values) {
  Summary summary{.n = values.size()};
  if (values.empty()) return summary;
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  summary.mean = mean;
  if (values.size() > 1) {
    double squares = 0;
    for (const double value : values)
      squares += (value - mean) * (value - mean);
    summary.sd = std::sqrt(squares / (count - 1));
  }
  return summary;
}

double jackknife_variance(std::span<const double> without_each) {
  const auto count = static_cast<double>(without_each.size());
  return std::pow(*summarise(without_each).sd * (count - 1), 2) / count;
}

bool Cell::is_untried() const {
  return !in_failing_region && !(selected && score.mean) &&
         (state == kNotRun || is_pending(state) || state == "cancelled");
}

Summary Cell::task_score(const std::string& task) const {
  return summarise_runs(*this, [&](const Run& run) -> Number {
    const auto found = std::ranges::find(run.tasks, task, &TaskScore::task);
    return found == run.tasks.end() ? Number() : found->score;
  });
}

const Run* Cell::run_with(std::int64_t seed) const {
  const auto found = std::ranges::lower_bound(runs, seed, {}, &Run::seed);
  return found != runs.end() && (*found)->seed == seed ? *found : nullptr;
}

std::vector<Cell> cells_of(const Results& results) {
  std::map<Levels, Cell> by_levels;
  auto latest = by_levels.end();
  for (const Run& run : results.runs) {
    latest = by_levels.try_emplace(latest, run.levels);
    latest->second.runs.push_back(&run);
  }
  for (const Exclusion& exclusion : results.excluded) {
    Cell& cell = by_levels[exclusion.levels];
    cell.state = "excluded";
    cell.trouble =
        exclusion.reason.empty() ? "excluded" : "excluded: " + exclusion.reason;
  }
  add_unrun(results, by_levels);
  std::vector<Cell> cells;
  cells.reserve(by_levels.size());
  for (auto& [levels, cell] : by_levels) {
    cell.levels = levels;
    if (!cell.runs.empty()) summarise_cell(cell, results.split);
    cells.push_back(std::move(cell));
  }
  count_awaited(results, cells);
  return cells;
}

std::vector<Group> groups_of(const Results& results,
                             const std::vector<const Cell*>& cells) {
  const auto rank = [](const Cell* cell) {
    return std::tuple(cell->selected, !cell->runs.empty(),
                      cell->unresolved > 0 && !cell->validation.mean,
                      cell->validation.mean.has_value(),
                      cell->state == kNotRun);
  };
  std::map<Levels, std::map<Levels, const Cell*>> winners;
  for (const Cell* cell : cells) {
    const Cell*& winner =
        winners[keep_role(results, cell->levels, Role::kBy)]
               [keep_role(results, cell->levels, Role::kCompared)];
    if (winner == nullptr || rank(cell) > rank(winner)) winner = cell;
  }
  std::vector<Group> groups;
  for (const auto& [within, members] : winners) {
    Group& group = groups.emplace_back(Group{.within = within});
    for (const auto& [levels, cell] : members) {
      group.all_cells.push_back(cell);
      if (cell->listed) group.cells.push_back(cell);
    }
  }
  return groups;
}

Levels keep_role(const Results& results, Levels levels, Role role) {
  for (size_t axis = 0; axis < levels.size(); ++axis) {
    if (results.axes[axis].role != role) levels[axis] = kNoLevel;
  }
  return levels;
}

Levels untuned(const Results& results, Levels levels) {
  for (size_t axis = 0; axis < levels.size(); ++axis) {
    if (results.axes[axis].role == Role::kTuned) levels[axis] = kNoLevel;
  }
  return levels;
}

bool passes(const Levels& levels, const Levels& filter) {
  return std::ranges::equal(levels, filter, [](int level, int wanted) {
    return wanted == kNoLevel || level == wanted;
  });
}

void keep_common(Levels& levels, const Levels& other) {
  for (size_t axis = 0; axis < levels.size(); ++axis) {
    if (levels[axis] != other[axis]) levels[axis] = kNoLevel;
  }
}

Levels common_levels(std::span<const Run* const> runs) {
  Levels common = runs.front()->levels;
  for (const Run* run : runs) keep_common(common, run->levels);
  return common;
}

std::string describe(const Results& results, const Levels& levels) {
  std::string text;
  for (size_t place = 0; place < levels.size(); ++place) {
    if (levels[place] == kNoLevel) continue;
    const Axis& axis = results.axes[place];
    if (!text.empty()) text += ", ";
    text += axis_title(axis) + "=" + level_title(axis, levels[place]);
  }
  return text;
}

std::string state_words(std::string state) {
  std::ranges::replace(state, '_', ' ');
  return state;
}

}  // namespace ablate::reports

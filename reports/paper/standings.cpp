#include "reports/paper/standings.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "common/errors.h"

namespace ablate::reports {
namespace {

constexpr size_t kMostEntries = 10'000;
constexpr size_t kMostAveragedRivals = 200;

Levels only_on(const Levels& levels, const std::vector<size_t>& axes) {
  Levels kept(levels.size(), kNoLevel);
  for (const size_t axis : axes) kept[axis] = levels[axis];
  return kept;
}

bool is_open(const Levels& levels) {
  return std::ranges::count(levels, kNoLevel) == std::ssize(levels);
}

/// Sorts the cells of each group into rivals.
class RivalFinder {
 public:
  RivalFinder(const Results& results, const Arrangement& arrangement)
      : results_(results),
        arrangement_(arrangement),
        fixed_(arrangement.where) {
    for (const size_t axis : arrangement.compared) fixed_.erase(axis);
    for (size_t axis = 0; axis < results.axes.size(); ++axis) {
      const bool is_placed = arrangement.places({Dimension::Kind::kAxis, axis});
      if (is_placed || fixed_.contains(axis)) named_.push_back(axis);
      if (is_placed && std::ranges::count(arrangement.compared, axis) == 0)
        context_.push_back(axis);
    }
  }

  /// The first system that ran and has the levels that --baseline gives.
  Levels baseline(const Analysis& analysis) const {
    std::set<Levels> candidates;
    for (const Cell& cell : analysis.cells) {
      if (cell.runs.empty() || !counts(cell)) continue;
      if (std::ranges::all_of(arrangement_.baselines, [&](const auto& given) {
            return cell.levels[given.first] == given.second.front();
          }))
        candidates.insert(only_on(cell.levels, arrangement_.compared));
    }
    if (candidates.empty()) {
      throw InputError(
          "no cell that ran has those levels; change --where or --baseline");
    }
    return *candidates.begin();
  }

  std::vector<std::vector<System>> rivals(const Group& group,
                                          const Levels& baseline) const {
    std::map<Levels, std::vector<const Cell*>> by_levels;
    for (const Cell* cell : group.all_cells) {
      if (counts(*cell))
        by_levels[only_on(cell->levels, named_)].push_back(cell);
    }
    std::map<Levels, std::vector<System>> by_context;
    for (auto& [levels, cells] : by_levels) {
      if (cells.size() == 1 && !cells.front()->listed) continue;
      refuse_overlap(levels, by_levels);
      System& system = by_context[only_on(levels, context_)].emplace_back();
      system.levels = levels;
      system.cells = std::move(cells);
      system.is_baseline = !arrangement_.compared.empty() &&
                           only_on(levels, arrangement_.compared) == baseline;
      system.shown = is_chosen(levels, arrangement_.where);
    }
    std::vector<std::vector<System>> found;
    found.reserve(by_context.size());
    for (auto& [context, systems] : by_context)
      found.push_back(std::move(systems));
    return found;
  }

 private:
  /// Where the compared axes do not exist, there is nothing to compare.
  bool counts(const Cell& cell) const {
    return is_chosen(cell.levels, fixed_) &&
           (arrangement_.compared.empty() ||
            !is_open(only_on(cell.levels, arrangement_.compared)));
  }

  /// With a `when` axis, one system's levels may not tell it from another.
  template <typename Systems>
  void refuse_overlap(const Levels& levels, const Systems& systems) const {
    if (arrangement_.averaged.empty()) return;
    for (const size_t axis : named_) {
      if (levels[axis] != kNoLevel) continue;
      for (const Levels& other : std::views::keys(systems)) {
        if (other[axis] == kNoLevel || !passes(other, levels)) continue;
        throw InputError(fmt::format(
            "'{}' exists only at some levels of an axis that would be averaged "
            "over; name the axis of its 'when' in --rows or --where too",
            results_.axes[axis].name));
      }
    }
  }

  const Results& results_;
  const Arrangement& arrangement_;
  LevelChoices fixed_;  // `where`, on the axes that are not compared.
  std::vector<size_t> named_;
  std::vector<size_t> context_;  // Those that are placed, but not compared.
};

void check_size(size_t entries, const std::vector<System>& systems,
                const Arrangement& arrangement) {
  const bool is_averaged = !arrangement.averaged.empty();
  if (entries <= kMostEntries &&
      (!is_averaged || systems.size() <= kMostAveragedRivals))
    return;
  throw InputError(fmt::format(
      "a table has at most {} entries, and compares at most {} systems that "
      "are averaged; name fewer axes in --rows, or fix some with --where",
      kMostEntries, kMostAveragedRivals));
}

}  // namespace

Standings standings_of(const Measures& measures,
                       const Arrangement& arrangement) {
  const Analysis& first = measures.all.front().analysis;
  const RivalFinder finder(*first.results, arrangement);
  Standings standings;
  standings.baseline = finder.baseline(first);
  standings.every_pair =
      arrangement.compared.size() == 1 &&
      std::ssize(first.results->axes[arrangement.compared[0]].levels) <=
          kMostLevelsComparedPairwise;
  size_t entries = 0;
  for (const Measure& measure : measures.all) {
    const Bootstrap bootstrap(measure.results());
    for (const Group& group : measure.analysis.groups) {
      // Each level of a `by` axis may have tasks of its own.
      const bool lacks_measure =
          std::ranges::none_of(group.cells,
                               [](auto* cell) { return !!cell->score.mean; }) &&
          std::ranges::count(group.cells, "succeeded", &Cell::state) > 0;
      if (lacks_measure && !measure.is_rating()) continue;
      const Estimator estimator(measure.results(), group, bootstrap);
      for (auto& systems : finder.rivals(group, standings.baseline)) {
        check_size(entries += systems.size(), systems, arrangement);
        if (measure.is_rating()) {
          compare_ratings(measure, systems);
        } else {
          compare_systems(measure, estimator, standings.every_pair, systems);
        }
        standings.rivals.push_back({&measure, std::move(systems)});
      }
    }
  }
  return standings;
}

}  // namespace ablate::reports

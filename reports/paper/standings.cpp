#include "reports/paper/standings.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "common/errors.h"
#include "common/wording.h"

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
  RivalFinder(const Results& results, const Arrangement& arrangement,
              const Names& names)
      : results_(results),
        names_(names),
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
      system.place = system.levels = levels;
      system.cells = std::move(cells);
      system.is_baseline = !arrangement_.compared.empty() &&
                           only_on(levels, arrangement_.compared) == baseline;
      system.shown = is_chosen(levels, arrangement_.where);
    }
    repeat_where_open(by_context);
    std::vector<std::vector<System>> found;
    found.reserve(by_context.size());
    for (auto& [context, systems] : by_context) {
      if (!arrangement_.compared.empty() &&
          std::ranges::none_of(systems, &System::is_baseline)) {
        for (System& system : systems) {
          system.standing.notes.emplace_back(
              "No difference: the baseline has no such setting.");
        }
      }
      found.push_back(std::move(systems));
    }
    return found;
  }

  /// See Standings::absent.
  std::vector<std::string> absent(const Analysis& analysis) const {
    std::map<std::pair<size_t, int>, bool> counted;
    for (const Cell& cell : analysis.cells) {
      if (!is_chosen(cell.levels, fixed_)) continue;
      const Levels levels = untuned(results_, cell.levels);
      for (size_t axis = 0; axis < levels.size(); ++axis) {
        if (levels[axis] != kNoLevel)
          counted[{axis, levels[axis]}] |= counts(cell);
      }
    }
    std::vector<std::string> titles;
    for (const auto& [choice, is_counted] : counted) {
      if (!is_counted)
        titles.push_back(names_.level_alone(choice.first, choice.second));
    }
    return titles;
  }

 private:
  /// A system that lacks a `when` axis is a rival at each of its levels.
  void repeat_where_open(
      std::map<Levels, std::vector<System>>& by_context) const {
    // An open level sorts first, so those that it stands for come later.
    for (auto own = by_context.begin(); own != by_context.end();) {
      bool repeated = false;
      const bool has_open = std::ranges::any_of(
          context_, [&](size_t axis) { return own->first[axis] == kNoLevel; });
      for (auto other = std::next(own); has_open && other != by_context.end();
           ++other) {
        if (!passes(other->first, own->first)) continue;
        repeated = true;
        for (const System& system : own->second)
          repeat(system, other->first, other->second);
      }
      own = repeated ? by_context.erase(own) : std::next(own);
    }
  }

  void repeat(System system, const Levels& context,
              std::vector<System>& rivals) const {
    if (std::ranges::count(rivals, system.levels, &System::levels) > 0) return;
    std::vector<std::string> lacked;
    for (const size_t axis : context_) {
      if (system.levels[axis] != context[axis])
        lacked.push_back(names_.axis(axis));
      system.place[axis] = context[axis];
    }
    system.standing.notes = {fmt::format(
        "It has no {}, so its result is repeated.", listed(lacked))};
    rivals.push_back(std::move(system));
  }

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
  const Names& names_;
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

Standings standings_of(const Measures& measures, const Arrangement& arrangement,
                       const Names& names) {
  const Analysis& first = measures.all.front().analysis;
  const RivalFinder finder(*first.results, arrangement, names);
  Standings standings;
  standings.baseline = finder.baseline(first);
  standings.absent = finder.absent(first);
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
          compare_systems(measure, estimator, names, standings.every_pair,
                          systems);
        }
        standings.rivals.push_back({&measure, std::move(systems)});
      }
    }
  }
  return standings;
}

}  // namespace ablate::reports

#include "harness/imports/holes.h"

#include <algorithm>
#include <numeric>

#include "harness/study/grid.h"

namespace ablate::imports {
namespace {

constexpr int kDoesNotApply = -1;

/// Empty if there would be more than a study may have.
std::vector<std::vector<int>> whole_grid(
    const std::vector<ImportedAxis>& axes) {
  std::vector<std::vector<int>> cells{
      std::vector<int>(axes.size(), kDoesNotApply)};
  std::vector<size_t> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  // A parent is absent from fewer runs than the axes that depend on it.
  std::ranges::stable_sort(order, {}, [&](size_t place) {
    return std::ranges::count(axes[place].variable->codes, Variable::kAbsent) *
           (axes[place].parent != nullptr ? 1 : 0);
  });
  for (const size_t place : order) {
    const ImportedAxis& axis = axes[place];
    const auto parent =
        std::ranges::find(axes, axis.parent, &ImportedAxis::variable);
    const auto applies = [&](const std::vector<int>& cell) {
      if (parent == axes.end()) return true;
      const int level = cell[parent - axes.begin()];
      return std::ranges::count(
                 axis.parent_levels,
                 level == kDoesNotApply ? Json() : parent->levels[level]) > 0;
    };
    std::vector<std::vector<int>> grown;
    for (const auto& cell : cells) {
      if (!applies(cell)) grown.push_back(cell);
      for (int level = 0; applies(cell) && level < std::ssize(axis.levels);
           ++level)
        grown.emplace_back(cell)[place] = level;
      if (grown.size() > kMaxRuns) return {};
    }
    cells = std::move(grown);
  }
  std::ranges::sort(cells);
  return cells;
}

/// Whether two cells differ in this axis alone.
bool has_direct_pair(const ImportedAxis& axis, const std::vector<Json>& ran) {
  std::vector<Json> others;
  for (const Json& levels : ran) {
    if (levels.contains(axis.name()))
      others.emplace_back(levels).erase(axis.name());
  }
  std::ranges::sort(others);
  return std::ranges::adjacent_find(others) != others.end();
}

}  // namespace

std::vector<std::vector<int>> cells_to_fit(
    const std::vector<ImportedAxis>& axes, const std::vector<Json>& ran,
    const ImportOptions& options) {
  // Tuning needs its candidates in every cell.
  if (!options.tune.empty()) return {};
  size_t effects = 1;
  size_t groups = 1;
  bool all_paired = true;
  for (const ImportedAxis& axis : axes) {
    if (std::ranges::count(options.by, axis.name()) > 0) {
      groups = std::min(groups * axis.levels.size(), kMaxRuns);
    } else if (axis.levels.size() > 1) {
      effects += axis.levels.size() - 1;
      all_paired = all_paired && has_direct_pair(axis, ran);
    }
  }
  // With few more cells than effects, a regression has few residuals to go by.
  if (ran.size() <= groups * effects ||
      (all_paired && ran.size() < 2 * groups * effects))
    return {};
  auto cells = whole_grid(axes);
  if (2 * ran.size() > cells.size()) cells.clear();
  return cells;
}

}  // namespace ablate::imports

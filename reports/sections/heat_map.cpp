#include "reports/sections/heat_map.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/render/numbers.h"
#include "reports/render/scale.h"

namespace ablate::reports {
namespace {

constexpr size_t kMostHeatColumns = 12;
constexpr int kShades = 7;

/// The last compared axes go across, while the map stays no wider than tall.
std::vector<bool> axes_across(const Results& results, const Levels& filter) {
  const auto size_of = [&](size_t axis) {
    const bool open =
        filter[axis] == kNoLevel && results.axes[axis].role != Role::kTuned;
    return open ? results.axes[axis].levels.size() : 1;
  };
  size_t rows = 1;
  for (size_t axis = 0; axis < filter.size(); ++axis) rows *= size_of(axis);
  size_t columns = 1;
  std::vector<bool> across(filter.size());
  for (size_t axis = filter.size(); axis-- > 0;) {
    const size_t size = size_of(axis);
    if (results.axes[axis].role == Role::kCompared && size > 1 &&
        columns * size <= kMostHeatColumns && columns < rows) {
      across[axis] = true;
      columns *= size;
      rows /= size;
    }
  }
  return across;
}

Entry heat_entry(const Wording& words, const Cell& cell, const Extent& extent) {
  if (!cell.selected || !cell.score.mean) {
    return {.text = cell.state == "succeeded" ? "no score"
                                              : state_words(cell.state),
            .style = "gap " + cell.state};
  }
  const double range = extent.high - extent.low;
  double share = range > 0 ? (*cell.score.mean - extent.low) / range : 0.5;
  if (!words.results().maximise) share = 1 - share;
  std::string detail = fmt::format("n={}", cell.score.n);
  if (cell.score.sd) detail = "±" + words.score(cell.score.sd) + " " + detail;
  return {words.score(cell.score.mean), cell.score.mean, heat_style(share),
          cell.deterministic ? "deterministic" : detail};
}

/// By the levels down the side, then by those across.
using HeatEntries = std::map<Levels, std::map<Levels, Entry>>;

void add_heat_entries(const Wording& words, const Addresses& addresses,
                      const Levels& filter, const Group& group,
                      HeatEntries& entries) {
  const std::vector<bool> across = axes_across(words.results(), filter);
  Extent extent;
  for (const Cell* cell : group.cells) {
    if (passes(cell->levels, filter) && cell->selected && cell->score.mean) {
      extent.add(*cell->score.mean);
    }
  }
  for (const Cell* cell : group.cells) {
    if (!passes(cell->levels, filter)) continue;
    Levels down = cell->levels;
    Levels along = cell->levels;
    for (size_t axis = 0; axis < across.size(); ++axis) {
      if (across[axis] || words.results().axes[axis].role == Role::kTuned) {
        down[axis] = kNoLevel;
      }
      if (!across[axis]) along[axis] = kNoLevel;
    }
    Entry& entry = entries[down][along] = heat_entry(words, *cell, extent);
    if (cell == group.recommended) entry.style += " best";
    if (!cell->runs.empty()) entry.href = addresses.runs(cell->levels);
  }
}

std::string heat_title(const Wording& words, const Levels& along) {
  std::string title;
  for (size_t axis = 0; axis < along.size(); ++axis) {
    if (along[axis] == kNoLevel) continue;
    title += (title.empty() ? "" : "\n") + words.level(axis, along[axis]);
  }
  return title.empty() ? words.score_title() : title;
}

}  // namespace

std::string heat_style(double share) {
  return fmt::format("heat{}", std::lround(share * (kShades - 1)));
}

Table heat_map(const Wording& words, const Addresses& addresses,
               const Levels& filter) {
  HeatEntries entries;
  for (const Group& group : words.analysis().groups) {
    add_heat_entries(words, addresses, filter, group, entries);
  }
  Table table{.id = "heat", .style = "heat", .sortable = false};
  const std::vector<Axis>& axes = words.results().axes;
  std::vector<size_t> side;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (std::ranges::any_of(
            entries, [&](auto& row) { return row.first[axis] != kNoLevel; })) {
      side.push_back(axis);
      table.columns.push_back({axis_title(axes[axis])});
    }
  }
  std::map<Levels, size_t> places;
  for (const auto& [down, row] : entries) {
    for (const auto& [along, entry] : row) places.try_emplace(along);
  }
  for (auto& [along, place] : places) {
    place = table.columns.size();
    table.columns.push_back({heat_title(words, along), Content::kNumber});
  }
  for (auto& [down, filled] : entries) {
    std::vector<Entry>& row = table.rows.emplace_back(table.columns.size());
    for (size_t i = 0; i < side.size(); ++i)
      row[i] = level_entry(axes[side[i]], down[side[i]]);
    for (auto& [along, entry] : filled) row[places[along]] = std::move(entry);
  }
  return table;
}

}  // namespace ablate::reports

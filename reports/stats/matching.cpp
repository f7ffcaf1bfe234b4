#include "reports/stats/matching.h"

#include <algorithm>
#include <map>

namespace ablate::reports {
namespace {

using CellList = std::vector<const Cell*>;

/// Every way to take one cell from each side such that they agree on the open
/// axes that any two of them have.
std::vector<CellList> combinations(const std::vector<CellList>& sides,
                                   const std::vector<bool>& open) {
  const auto agree = [&](const Cell* one, const Cell* other) {
    for (size_t axis = 0; axis < open.size(); ++axis) {
      const auto [low, high] =
          std::minmax(one->levels[axis], other->levels[axis]);
      if (open[axis] && low != kNoLevel && low != high) return false;
    }
    return true;
  };
  std::vector<CellList> found(1);
  for (const CellList& side : sides) {
    std::vector<CellList> longer;
    for (const CellList& start : found) {
      for (const Cell* cell : side) {
        if (std::ranges::all_of(
                start, [&](const Cell* other) { return agree(cell, other); })) {
          longer.emplace_back(start).push_back(cell);
        }
      }
    }
    found = std::move(longer);
  }
  return found;
}

const Run* scored_run(const Cell& cell, std::int64_t seed) {
  const auto found = std::ranges::lower_bound(cell.runs, seed, {}, &Run::seed);
  const bool usable = cell.selected && found != cell.runs.end() &&
                      (*found)->seed == seed && (*found)->score;
  return usable ? *found : nullptr;
}

Variant common_seeds(const CellList& cells) {
  Variant variant;
  for (const Run* first : cells.front()->runs) {
    Match match{};
    bool complete = true;
    for (size_t side = 0; side < cells.size(); ++side) {
      match[side] = scored_run(*cells[side], first->seed);
      complete = complete && match[side] != nullptr;
    }
    if (complete) variant.push_back(match);
  }
  return variant;
}

/// Whether the difference is zero by construction.
bool cancels(const Match& match, const std::vector<double>& signs) {
  for (size_t side = 0; side < signs.size(); ++side) {
    double total = 0;
    for (size_t other = 0; other < signs.size(); ++other) {
      if (match[other]->jobs == match[side]->jobs) total += signs[other];
    }
    if (total != 0) return false;
  }
  return true;
}

/// The compared axes that the sides do not fix.
std::vector<bool> open_axes(const Results& results, const Side& side) {
  std::vector<bool> open;
  open.reserve(results.axes.size());
  for (const Axis& axis : results.axes) {
    open.push_back(axis.role == Role::kCompared);
  }
  for (const Choice& choice : side.choices) open[choice.axis] = false;
  return open;
}

}  // namespace

Matcher::Matcher(const Results& results, const Group& group)
    : results_(results) {
  for (const Axis& axis : results.axes) {
    by_level_.emplace_back(axis.role == Role::kCompared ? axis.levels.size()
                                                        : 0);
  }
  for (const Cell* cell : group.cells) {
    for (size_t axis = 0; axis < by_level_.size(); ++axis) {
      if (!by_level_[axis].empty() && cell->levels[axis] != kNoLevel) {
        by_level_[axis][cell->levels[axis]].push_back(cell);
      }
    }
  }
}

Matcher::Cells Matcher::cells_with(const std::vector<Choice>& choices) const {
  const Choice& rarest = *std::ranges::min_element(
      choices, {}, [&](Choice c) { return by_level_[c.axis][c.level].size(); });
  Cells cells;
  for (const Cell* cell : by_level_[rarest.axis][rarest.level]) {
    if (std::ranges::all_of(choices, [&](const Choice& choice) {
          return cell->levels[choice.axis] == choice.level;
        })) {
      cells.push_back(cell);
    }
  }
  return cells;
}

std::string Matcher::reason_for(const std::vector<Cells>& cells,
                                const Levels& key) const {
  std::string reason;
  for (const Cells& side : cells) {
    for (const Cell* cell : side) {
      if (cell->selected && cell->trouble.empty()) continue;
      Levels own = keep_role(results_, cell->levels, Role::kCompared);
      for (size_t axis = 0; axis < own.size(); ++axis) {
        if (key[axis] != kNoLevel) own[axis] = kNoLevel;
      }
      if (!reason.empty()) reason += "; ";
      reason += describe(results_, own) + " (" +
                (cell->trouble.empty() ? "no validation score to tune on"
                                       : cell->trouble) +
                ")";
    }
  }
  return reason.empty() ? "one side is not in the grid" : reason;
}

void Matcher::add_pair(const std::vector<Side>& sides, const Levels& key,
                       const std::vector<Cells>& cells,
                       Matching& matching) const {
  const auto planned = [](const Cells& side) {
    return std::ranges::any_of(side, [](auto* c) { return !c->runs.empty(); });
  };
  if (std::ranges::none_of(cells, planned)) return;

  Pair pair;
  bool identical = true;
  bool whole = true;
  for (const CellList& chosen :
       combinations(cells, open_axes(results_, sides.front()))) {
    Variant variant = common_seeds(chosen);
    whole = whole && !variant.empty() &&
            variant.size() == chosen.front()->runs.size();
    for (const Match& match : variant) {
      identical = identical && cancels(match, matching.signs);
    }
    if (!variant.empty()) pair.push_back(std::move(variant));
  }
  Omissions& omissions = matching.omissions;
  if (pair.empty()) {
    omissions.missing.push_back({key, reason_for(cells, key)});
  } else if (identical) {
    omissions.identical.push_back({key, "both sides are the same jobs"});
  } else {
    if (!whole) omissions.partial.push_back({key, reason_for(cells, key)});
    matching.pairs.push_back(std::move(pair));
  }
}

Matching Matcher::match(const std::vector<Side>& sides) const {
  Matching matching;
  std::vector<Cells> members;
  std::vector<bool> shared = open_axes(results_, sides.front());
  for (const Side& side : sides) {
    matching.signs.push_back(side.sign);
    const Cells& cells = members.emplace_back(cells_with(side.choices));
    for (size_t axis = 0; axis < shared.size(); ++axis) {
      shared[axis] =
          shared[axis] && std::ranges::any_of(cells, [&](auto* cell) {
            return cell->levels[axis] != kNoLevel;
          });
    }
  }
  std::map<Levels, std::vector<Cells>> by_key;
  for (size_t side = 0; side < sides.size(); ++side) {
    for (const Cell* cell : members[side]) {
      Levels key = cell->levels;
      for (size_t axis = 0; axis < key.size(); ++axis) {
        if (!shared[axis]) key[axis] = kNoLevel;
      }
      by_key.try_emplace(key, sides.size()).first->second[side].push_back(cell);
    }
  }
  for (const auto& [key, cells] : by_key) add_pair(sides, key, cells, matching);
  return matching;
}

Matching Matcher::contrast(size_t axis, int level, int baseline,
                           const std::vector<Choice>& at) const {
  std::vector<Side> sides{{at, 1}, {at, -1}};
  sides[0].choices.push_back({axis, level});
  sides[1].choices.push_back({axis, baseline});
  return match(sides);
}

}  // namespace ablate::reports

#include "reports/stats/sample.h"

#include <map>

#include "reports/stats/matching.h"

namespace ablate::reports {
namespace {

std::optional<Observation> observe(const Cell& cell, const TaskChoice& task) {
  Observation seen{&cell};
  for (const Run* run : cell.runs) {
    if (!cell.selected || !run->score) continue;
    if (task ? tasks_in(*run, task).empty()
             : run->same_tasks != cell.same_tasks)
      continue;
    seen.runs.push_back(run);
    seen.scores.push_back(score_in(*run, task));
    if (cell.deterministic) break;
  }
  if (seen.runs.empty()) return std::nullopt;
  seen.mean = *summarise(seen.scores).mean;
  return seen;
}

/// A cell that diverged on its one run may only have had a weak seed.
void count_unexplained(const Setting& setting, SampledComparison& found) {
  for (size_t side = 0; side < setting.sides.size(); ++side) {
    for (const Cell* cell : setting.sides[side]) {
      if (cell->diverged == 1 && !cell->score.mean && !cell->in_failing_region)
        ++found.sides[side].diverged;
    }
  }
}

bool has_any_level(std::span<const Cell* const> cells,
                   const std::vector<Choice>& levels) {
  return std::ranges::any_of(levels, [&](const Choice& choice) {
    return std::ranges::any_of(cells, [&](const Cell* cell) {
      return cell->levels[choice.axis] == choice.level;
    });
  });
}

bool names_level(const std::vector<Side>& sides, Choice level) {
  return std::ranges::any_of(sides, [&](const Side& side) {
    return std::ranges::any_of(side.choices, [&](const Choice& choice) {
      return choice.axis == level.axis && choice.level == level.level;
    });
  });
}

/// Lists each of the side's observations once, with weights that add up to one.
void merge_observed(const std::vector<Observation>& observations,
                    SampledSide& side) {
  std::map<size_t, double> merged;
  double total = 0;
  for (const auto& [place, weight] : side.observed) {
    merged[place] += weight;
    total += weight;
  }
  side.observed.clear();
  for (const auto& [place, weight] : merged) {
    side.observed.emplace_back(place, weight / total);
    side.scored += observations[place].runs.size();
    side.diverged += observations[place].cell->diverged;
  }
}

}  // namespace

Sample::Sample(const Pairing& pairing, const Group& group, TaskChoice task)
    : pairing_(pairing),
      task_(std::move(task)),
      has_untried_(std::ranges::any_of(group.all_cells, &Cell::is_untried)) {
  if (has_untried_) scarce_ = scarce_levels(pairing.results(), group);
  for (const Cell* cell : group.cells) {
    if (auto seen = observe(*cell, task_))
      observations_.push_back(std::move(*seen));
  }
  find_scale_axis();
  if (has_untried_ && !scales_.empty()) {
    std::erase_if(observations_, [&](const Observation& seen) {
      return scale_of(seen) != expected_scale(*seen.cell) &&
             strays_.emplace(seen.cell, scale_of(seen)).second;
    });
  }
  for (const Observation& seen : observations_)
    places_.emplace(seen.cell, places_.size());
}

Sample::Scale Sample::scale_of(const Observation& seen) const {
  return {seen.runs[0]->tokenization, task_ ? 0 : seen.runs[0]->same_tasks};
}

Sample::Scale Sample::expected_scale(const Cell& cell) const {
  return scales_[cell.levels[scale_axis_] + 1];
}

void Sample::find_scale_axis() {
  if (std::ranges::all_of(observations_, [&](const Observation& seen) {
        return scale_of(seen) == scale_of(observations_[0]);
      })) {
    return;
  }
  const std::vector<Axis>& axes = pairing_.results().axes;
  size_t most_explained = 0;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].role != Role::kCompared) continue;
    std::vector<std::map<Scale, size_t>> counts(axes[axis].levels.size() + 1);
    for (const Observation& seen : observations_)
      ++counts[seen.cell->levels[axis] + 1][scale_of(seen)];
    std::vector<Scale> commonest;
    size_t explained = 0;
    for (const auto& of_level : counts) {
      const auto top = std::ranges::max_element(
          of_level, {}, [](const auto& entry) { return entry.second; });
      commonest.push_back(of_level.empty() ? scale_of(observations_[0])
                                           : top->first);
      if (!of_level.empty()) explained += top->second;
    }
    if (explained <= most_explained) continue;
    most_explained = explained;
    scale_axis_ = axis;
    scales_ = std::move(commonest);
  }
}

const Observation* Sample::find(const Cell* cell) const {
  if (cell->runs.empty()) return nullptr;
  const auto found = places_.find(cell);
  return found == places_.end() ? nullptr : &observations_[found->second];
}

bool Sample::judge(std::span<const Cell* const> cells,
                   const std::vector<double>& signs, Outcome& outcome) const {
  Match first_runs;
  std::optional<Scale> first;
  bool usable = true;
  for (const Cell* cell : cells) {
    const Observation* seen = find(cell);
    if (seen != nullptr) {
      first_runs.push_back(seen->runs[0]);
      outcome.whole = outcome.whole && cell->trouble.empty();
    } else if (const auto stray = strays_.find(cell); stray != strays_.end()) {
      const bool tokens = stray->second.first != expected_scale(*cell).first;
      (tokens ? outcome.other_tokenizers : outcome.other_tasks) = true;
      return outcome.whole = false;
    } else if (!cell->is_untried()) {
      return outcome.whole = false;
    }
    if (scales_.empty()) continue;
    const Scale own = seen != nullptr ? scale_of(*seen) : expected_scale(*cell);
    if (!first) first = own;
    outcome.other_tokenizers |= own.first != first->first;
    outcome.other_tasks |= own.second != first->second;
    usable = usable && own == first;
  }
  if (!usable) return outcome.whole = false;
  // Untried pairs may be the same jobs too. So that all count alike, none is
  // left out for that until every cell has been tried.
  outcome.identical =
      outcome.identical && !has_untried_ && cancels(first_runs, signs);
  return true;
}

SampledComparison Sample::compare(const std::vector<Side>& sides,
                                  Omissions* omissions, Without without) const {
  std::vector<Choice> deferred;
  std::optional<Choice> untried;
  for (const ScarceLevel& level : scarce_) {
    if (level.runs == 0 && names_level(sides, level.choice))
      untried = level.choice;
    const bool is_open =
        std::ranges::count(sides.front().choices, level.choice.axis,
                           &Choice::axis) == 0;
    if (is_open && without != Without::kNone &&
        (level.runs == 0 || without == Without::kScarce))
      deferred.push_back(level.choice);
  }
  if (omissions != nullptr) *omissions = {};
  SampledComparison found = compare_without(sides, deferred, omissions);
  if (found.cells.empty() && !deferred.empty())
    return compare(sides, omissions, Without::kNone);
  if (omissions != nullptr) {
    omissions->deferred = std::move(deferred);
    omissions->untried = untried;
  }
  return found;
}

SampledComparison Sample::compare_without(const std::vector<Side>& sides,
                                          const std::vector<Choice>& deferred,
                                          Omissions* omissions) const {
  SampledComparison found;
  found.sides.resize(sides.size());
  std::vector<double> signs;
  signs.reserve(sides.size());
  for (const Side& side : sides) signs.push_back(side.sign);
  size_t pairs = 0;
  bool same_results = true;
  std::vector<const Cell*> chosen;  // One combination after another.
  pairing_.for_each_setting(sides, [&](const Setting& setting) {
    Outcome outcome;
    chosen.clear();
    setting.for_each_combination([&](std::span<const Cell* const> cells) {
      const bool waits = has_any_level(cells, deferred);
      outcome.deferred |= waits;
      if (!waits && judge(cells, signs, outcome))
        chosen.insert(chosen.end(), cells.begin(), cells.end());
    });
    outcome.has_results = !chosen.empty();
    if (omissions != nullptr)
      omissions->add(pairing_.results(), setting, outcome);
    if (!outcome.has_results && !outcome.deferred)
      count_unexplained(setting, found);
    if (!outcome.counts()) return;
    ++pairs;
    const double share =
        static_cast<double>(sides.size()) / static_cast<double>(chosen.size());
    for (size_t i = 0; i < chosen.size(); ++i) {
      const size_t side = i % sides.size();
      if (signs[side] == 0) continue;
      found.cells.push_back({chosen[i], signs[side] * share});
      const Observation* seen = find(chosen[i]);
      found.complete = found.complete && seen != nullptr;
      if (seen == nullptr) continue;
      found.sides[side].observed.emplace_back(seen - observations_.data(),
                                              share);
      const Observation* first = find(chosen[i - side]);
      same_results = same_results && first != nullptr &&
                     std::ranges::equal(seen->runs, first->runs, {},
                                        &Run::same_results, &Run::same_results);
    }
  });
  found.same_results = same_results && found.complete && pairs > 0;
  for (WeightedCell& cell : found.cells)
    cell.weight /= static_cast<double>(pairs);
  for (SampledSide& side : found.sides) merge_observed(observations_, side);
  return found;
}

}  // namespace ablate::reports

#include "reports/stats/curve_runs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "common/wording.h"

namespace ablate::reports {
namespace {

size_t succeeded_in(const Cell& cell) {
  return std::ranges::count(cell.runs, "succeeded", &Run::state);
}

class CurveRunChooser {
 public:
  CurveRunChooser(const Analysis& analysis, std::optional<size_t> axis,
                  const Levels& filter)
      : results_(*analysis.results),
        axis_(axis),
        tuning_(untuned(results_, filter) == filter &&
                (!axis || results_.axes[*axis].role != Role::kTuned)) {
    for (const Cell& cell : analysis.cells) {
      const int level = level_of(cell);
      if (!passes(cell.levels, filter) || level == kNoLevel ||
          std::cmp_greater_equal(level, kMostCurves)) {
        continue;
      }
      cells_.push_back(&cell);
      bool& has_result = settings_[setting_of(cell)][level];
      has_result = has_result || counts(cell);
    }
    find_unmatched();
  }

  CurveRuns choose() const {
    const size_t levels = axis_ ? results_.axes[*axis_].levels.size() : 1;
    CurveRuns chosen;
    chosen.levels.resize(std::min(levels, kMostCurves));
    size_t rejected = 0;
    size_t failed = 0;
    size_t unmatched = 0;
    size_t others = 0;
    for (const Cell* cell : cells_) {
      const Levels setting = setting_of(*cell);
      LevelRuns& level = chosen.levels[level_of(*cell)];
      const bool lost = tuning_ && !cell->selected &&
                        settings_.at(setting).at(level_of(*cell));
      const double weight =
          1 / static_cast<double>(std::max<size_t>(1, succeeded_in(*cell)));
      for (const Run* run : cell->runs) {
        if (lost) {
          ++rejected;
        } else if (is_failure(run->state)) {
          ++failed;
          ++level.failed;
        } else if (run->state != "succeeded" || !counts(*cell)) {
          ++others;
        } else if (unmatched_.contains(setting)) {
          ++unmatched;
        } else {
          level.runs.push_back({run, weight});
        }
      }
    }
    std::vector<std::string> parts;
    const auto mention = [&](size_t count, const char* noun, const char* why) {
      if (count > 0) parts.push_back(count_of(count, noun) + " " + why);
    };
    mention(rejected, "run", "whose tuned values were not chosen");
    mention(failed, "run", "that diverged or failed");
    mention(others, "run", "without a result");
    mention(unmatched, "run", "in settings where another level has no result");
    mention(levels - chosen.levels.size(), "level", "for lack of room");
    if (!parts.empty())
      chosen.note = fmt::format("Left out: {}.", fmt::join(parts, "; "));
    return chosen;
  }

 private:
  int level_of(const Cell& cell) const {
    return axis_ ? cell.levels[*axis_] : 0;
  }

  Levels setting_of(const Cell& cell) const {
    Levels setting = tuning_ ? untuned(results_, cell.levels) : cell.levels;
    if (axis_) setting[*axis_] = kNoLevel;
    return setting;
  }

  bool counts(const Cell& cell) const {
    return (cell.selected || !tuning_) && succeeded_in(cell) > 0;
  }

  /// A level that lost a hard setting would look better than the others.
  /// Nothing is left out if a level would have no curve, nor under a budget,
  /// which runs few settings with every level.
  void find_unmatched() {
    if (results_.design.kind == Design::Kind::kBudget) return;
    const auto levels_with_results = [&] {
      std::set<int> found;
      for (const auto& [setting, levels] : settings_) {
        if (unmatched_.contains(setting)) continue;
        for (const auto& [level, has_result] : levels) {
          if (has_result) found.insert(level);
        }
      }
      return found;
    };
    const std::set<int> drawn = levels_with_results();
    for (const auto& [setting, levels] : settings_) {
      for (const auto& [level, has_result] : levels) {
        if (!has_result && drawn.contains(level)) unmatched_.insert(setting);
      }
    }
    if (levels_with_results() != drawn) unmatched_.clear();
  }

  const Results& results_;
  std::optional<size_t> axis_;
  bool tuning_;  // Only the candidates that won count.
  std::vector<const Cell*> cells_;
  /// By the levels of the other axes, whether each level has a result there.
  std::map<Levels, std::map<int, bool>> settings_;
  std::set<Levels> unmatched_;
};

}  // namespace

CurveRuns runs_for_curves(const Analysis& analysis, std::optional<size_t> axis,
                          const Levels& filter) {
  return CurveRunChooser(analysis, axis, filter).choose();
}

std::vector<Levels> curve_groups(const Analysis& analysis,
                                 std::optional<size_t> axis,
                                 const Levels& filter) {
  std::set<Levels> filters;
  const Levels allowed = keep_role(*analysis.results, filter, Role::kBy);
  for (const Group& group : analysis.groups) {
    if (!passes(group.within, allowed)) continue;
    Levels narrowed = filter;
    for (size_t i = 0; i < narrowed.size(); ++i) {
      if (group.within[i] != kNoLevel && i != axis)
        narrowed[i] = group.within[i];
    }
    filters.insert(std::move(narrowed));
  }
  return {filters.begin(), filters.end()};
}

}  // namespace ablate::reports

#include "reports/stats/versions.h"

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <map>
#include <unordered_map>

#include "reports/stats/cells.h"

namespace ablate::reports {
namespace {

/// Whether a fact is about what the axis chooses, as `model_revision` is.
bool is_named_after(const std::string& fact, const std::string& axis) {
  std::vector<std::string> words;
  boost::split(words, fact, boost::is_any_of("_-./ "));
  const auto has = [&](std::string_view word) {
    return std::ranges::count(words, word) > 0;
  };
  if (has(axis) || fact.starts_with(axis + "_")) return true;
  const bool chooses_model = axis == "model" || axis.starts_with("model_");
  return chooses_model && (fact == "revision" || has("model") ||
                           has("tokenizer") || has("checkpoint"));
}

/// Whether the versions are the levels of an axis, or those levels' own, and so
/// meant to differ. A library's version may also follow the levels, if one was
/// added after an upgrade, so that alone is not enough.
bool is_chosen_by_axis(const Results& results,
                       const VersionConflict& conflict) {
  for (size_t axis = 0; axis < results.axes.size(); ++axis) {
    const bool named = is_named_after(conflict.name, results.axes[axis].name);
    std::map<int, std::string> by_level;
    const auto follows_level = [&](const auto& entry) {
      return std::ranges::all_of(entry.second, [&](const Run* run) {
        const int level = run->levels[axis];
        if (level == kNoLevel) return false;
        return named ? by_level.try_emplace(level, entry.first).first->second ==
                           entry.first
                     : results.axes[axis].levels[level] == Json(entry.first);
      });
    };
    if (std::ranges::all_of(conflict.values, follows_level)) return true;
  }
  return false;
}

}  // namespace

std::vector<VersionConflict> version_conflicts(
    const Results& results, const std::vector<ReportedVersion>& versions) {
  if (versions.empty()) return {};
  std::unordered_map<std::int64_t, std::vector<const Run*>> by_job;
  for (const Run& run : results.runs) {
    if (!run.score && !run.validation) continue;
    for (const std::int64_t job : run.jobs) by_job[job].push_back(&run);
  }
  std::map<std::pair<std::string, Levels>, VersionConflict> by_group;
  for (const auto& [name, value, jobs] : versions) {
    std::map<Levels, std::vector<const Run*>> reporting;
    for (const std::int64_t job : jobs) {
      for (const Run* run : by_job[job])
        reporting[keep_role(results, run->levels, Role::kBy)].push_back(run);
    }
    for (auto& [within, runs] : reporting) {
      std::ranges::sort(runs, {}, &Run::id);
      runs.erase(std::ranges::unique(runs).begin(), runs.end());
      VersionConflict& conflict = by_group[{name, within}];
      conflict.name = name;
      conflict.values.emplace_back(value, std::move(runs));
    }
  }
  std::vector<VersionConflict> conflicts;
  for (auto& [key, conflict] : by_group) {
    if (conflict.values.size() > 1 && !is_chosen_by_axis(results, conflict))
      conflicts.push_back(std::move(conflict));
  }
  return conflicts;
}

}  // namespace ablate::reports

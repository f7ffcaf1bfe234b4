#include "reports/sections/gaps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "reports/render/numbers.h"

namespace ablate::reports {
namespace {

constexpr double kNotableFailureGap = 0.1;

bool fail_unevenly(const Contrast& contrast) {
  const Failures& one = contrast.level_failures;
  const Failures& other = contrast.baseline_failures;
  if (one.failed == 0 || other.failed == 0) return one.failed != other.failed;
  const auto rate = [](const Failures& failures) {
    return static_cast<double>(failures.failed) /
           static_cast<double>(failures.ended);
  };
  return std::abs(rate(one) - rate(other)) > kNotableFailureGap;
}

/// What a run in this state did, as in "2 runs ran out of memory".
std::string ending(const std::string& state) {
  return (state == "out_of_memory" ? "ran " : "") + state_words(state);
}

/// Such as "Runs that diverged: 3 of 9 with full, all with model=small."
std::string failure_sentence(const Wording& words,
                             std::span<const Contrast> axis,
                             const std::string& state,
                             std::vector<const Run*> runs) {
  const size_t place = axis.front().axis;
  std::map<int, size_t> ended;
  for (const Contrast& contrast : axis) {
    ended[contrast.level] = contrast.level_failures.ended;
    ended[contrast.baseline] = contrast.baseline_failures.ended;
  }
  std::erase_if(runs,
                [&](auto* run) { return !ended.contains(run->levels[place]); });
  if (runs.empty()) return "";
  std::map<int, size_t> failed;
  for (const Run* run : runs) ++failed[run->levels[place]];
  std::vector<std::string> parts;
  parts.reserve(failed.size());
  for (const auto& [level, count] : failed) {
    parts.push_back(fmt::format("{} of {} with {}", count, ended[level],
                                words.level(place, level)));
  }
  Levels common = common_levels(runs);
  common[place] = kNoLevel;
  for (size_t other = 0; other < common.size(); ++other) {
    if (words.results().axes[other].role == Role::kBy) common[other] = kNoLevel;
  }
  const std::string shared = describe(words.results(), common);
  return fmt::format("Runs that {}: {}{}{}.", ending(state),
                     listed_briefly(parts), shared.empty() ? "" : ", all with ",
                     shared);
}

/// Such as "Missing pairs: 1 with method=full, model=large (excluded)."
std::string missing_sentence(const Wording& words,
                             std::span<const Contrast> axis) {
  std::map<std::string, std::pair<size_t, Levels>> by_cause;
  for (const Contrast& contrast : axis) {
    for (const LeftOut& pair : contrast.omissions.missing) {
      auto& [count, common] =
          by_cause.try_emplace(pair.cause, 0, pair.at_fault).first->second;
      ++count;
      keep_common(common, pair.at_fault);
    }
  }
  std::vector<std::string> parts;
  for (const auto& [cause, pairs] : by_cause) {
    const std::string shared = describe(words.results(), pairs.second);
    parts.push_back(fmt::format("{}{}{} ({})", pairs.first,
                                shared.empty() ? "" : " with ", shared, cause));
  }
  return parts.empty()
             ? ""
             : fmt::format("Missing pairs: {}.", fmt::join(parts, "; "));
}

/// Names the other axes' levels that the estimates do not yet cover.
std::string deferred_sentence(const Wording& words,
                              std::span<const Contrast> axis) {
  std::vector<std::string> names;
  bool from_all = true;
  for (const Contrast& contrast : axis) {
    if (!contrast.estimate.delta) continue;
    from_all = from_all && !contrast.omissions.deferred.empty();
    for (const Choice& choice : contrast.omissions.deferred) {
      const Axis& other = words.results().axes[choice.axis];
      std::string name =
          axis_title(other) + "=" + level_title(other, choice.level);
      if (std::ranges::count(names, name) == 0)
        names.push_back(std::move(name));
    }
  }
  if (names.empty()) return "";
  return fmt::format("Left out{}, with too few results so far: {}.",
                     from_all ? "" : " of some of these",
                     listed_briefly(names));
}

}  // namespace

Gaps::Gaps(const Wording& words) : words_(words) {
  for (const Cell& cell : words.analysis().cells) {
    for (const Run* run : cell.runs) {
      if (is_failure(run->state)) {
        failed_[keep_role(words.results(), cell.levels, Role::kBy)][run->state]
            .push_back(run);
      }
      if (cell.deterministic) break;
    }
  }
}

std::vector<Paragraph> Gaps::of_axis(std::span<const Contrast> axis) const {
  std::vector<Paragraph> found;
  const auto add = [&](std::string text) {
    if (!text.empty()) found.push_back({std::move(text), "quiet"});
  };
  if (std::ranges::any_of(axis, fail_unevenly)) {
    const Group& group = words_.analysis().groups[axis.front().group];
    for (const auto& [state, runs] : failed_.at(group.within))
      add(failure_sentence(words_, axis, state, runs));
  }
  add(missing_sentence(words_, axis));
  add(deferred_sentence(words_, axis));
  return found;
}

std::string retry_sentence(const Analysis& analysis) {
  std::map<std::string, size_t> by_state;
  for (const Cell& cell : analysis.cells) {
    if (cell.over_limits) continue;
    for (const Run* run : cell.runs) {
      if (is_unresolved(run->state) && !is_pending(run->state))
        ++by_state[run->state];
    }
  }
  if (by_state.empty()) return "";
  std::vector<std::string> parts;
  for (const auto& [state, count] : by_state) {
    const char* verb = count == 1 ? "was " : "were ";
    parts.push_back(fmt::format("{} {}{}", count_of(count, "run"),
                                state == "cancelled" ? verb : "",
                                ending(state)));
  }
  std::string text =
      listed(parts) +
      ". That says nothing about a cell's score, so whatever it bears on is "
      "provisional or left open.";
  // Nothing can be added to an earlier version.
  if (analysis.results->version < analysis.results->versions) return text;
  return fmt::format(
      "{} {}", text,
      analysis.results->design.imported
          ? "Make them again with the same seeds and import those, or leave "
            "them out with “ablate discard”."
          : "Mend the cause and give “ablate retry " + analysis.results->study +
                "”, or “ablate run” if you edit the study or its files. If a "
                "run cannot succeed, discard it or exclude its cell.");
}

std::vector<Paragraph> gap_caveats(const Analysis& analysis) {
  const Results& results = *analysis.results;
  std::vector<Paragraph> found;
  if (std::string retry = retry_sentence(analysis); !retry.empty())
    found.push_back({std::move(retry), "warning"});
  for (const std::string& obstacle : results.pruning_obstacles)
    found.push_back({obstacle, "note"});
  std::vector<std::string> over_limits;
  for (const Cell& cell : analysis.cells) {
    if (cell.over_limits && !results.axes.empty())
      over_limits.push_back("(" + describe(results, cell.levels) + ")");
  }
  if (!over_limits.empty()) {
    found.push_back(
        {fmt::format("Out of memory or time on every seed, and so left out of "
                     "every choice and comparison: {}. To count such a cell, "
                     "raise the limit and retry.",
                     listed_briefly(over_limits)),
         "warning"});
  }
  const auto pending =
      std::ranges::count_if(results.runs, is_pending, &Run::state);
  if (pending > 0) {
    found.push_back(
        {fmt::format("{} of {} runs have yet to finish, so this may change.",
                     pending, results.runs.size()),
         "note"});
  }
  const auto lost = std::ranges::count_if(results.runs, [](const Run& run) {
    return is_failure(run.state) || run.state == "cancelled";
  });
  if (lost > 0) {
    found.push_back(
        {fmt::format(
             "{} of {} runs ended without a score. The grid gives the causes.",
             lost, results.runs.size()),
         "note"});
  }
  return found;
}

}  // namespace ablate::reports

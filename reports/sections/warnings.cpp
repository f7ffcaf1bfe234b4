// Signs that compared runs differ in more than their levels, or in less.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "reports/render/numbers.h"
#include "reports/sections/history.h"
#include "reports/sections/sections.h"

namespace ablate::reports {
namespace {

constexpr size_t kMostWarnings = 10;

void add_code_warnings(const Report& report,
                       std::vector<std::string>& warnings) {
  for (const Fact& fact : report.provenance.facts) {
    if (fact.distinct < 2) continue;
    if (fact.name == "git_commit" || fact.name == "ablate") {
      warnings.push_back(fmt::format(
          "The runs may differ in code: they come from {} {}.{}", fact.distinct,
          fact.name == "ablate" ? "versions of Ablate" : "git commits",
          report.results().design.imported
              ? ""
              : " Only the hashed files are known to be the same."));
    }
  }
  std::vector<std::string> uneven;
  for (const HashedFile& file : report.provenance.files) {
    if (!file.uneven || change_was_accepted(report.results(), file.path))
      continue;
    std::string name = file.path.substr(file.path.rfind('/') + 1);
    if (uneven.empty() || uneven.back() != name)
      uneven.push_back(std::move(name));
  }
  if (!uneven.empty()) {
    warnings.push_back(
        "Compared runs differ in code or data: they read different versions "
        "of " +
        listed_briefly(uneven) + ".");
  }
}

std::string version_warning(const VersionConflict& conflict) {
  std::vector<std::string> parts;
  std::vector<const Run*> outdated;
  for (const auto& [value, runs] : conflict.values) {
    if (!parts.empty())
      outdated.insert(outdated.end(), runs.begin(), runs.end());
    parts.push_back(fmt::format("{} ({} {})", value,
                                runs.size() == 1 ? "run" : "runs",
                                run_ids(runs, ", ")));
  }
  std::ranges::sort(outdated, {}, &Run::id);
  outdated.erase(std::ranges::unique(outdated).begin(), outdated.end());
  return fmt::format(
      "Compared runs report different values of {}: {}. The first is the "
      "latest; to train the others again, give “ablate redo {}”.",
      conflict.name, listed_briefly(parts), run_ids(outdated, " "));
}

}  // namespace

std::vector<std::string> provenance_warnings(const Report& report) {
  std::vector<std::string> warnings;
  add_code_warnings(report, warnings);
  for (const VersionConflict& conflict :
       version_conflicts(report.results(), report.provenance.versions)) {
    if (warnings.size() < kMostWarnings)
      warnings.push_back(version_warning(conflict));
  }
  const std::vector<Contrast>& contrasts = report.analysis.contrasts;
  if (std::ranges::any_of(contrasts, [](const Contrast& contrast) {
        return contrast.omissions.other_tasks > 0;
      })) {
    warnings.emplace_back(
        "Some runs were scored on different tasks, and those are not compared "
        "with each other. If an axis chooses the tasks, list it under by.");
  }
  if (std::ranges::any_of(contrasts, [](const Contrast& contrast) {
        return contrast.estimate.examples_differ;
      })) {
    warnings.emplace_back(
        "Compared runs were scored on different examples, so they are not "
        "paired by example. If an axis chooses the corpus, list it under by.");
  }
  return warnings;
}

std::vector<std::string> identical_warnings(const Analysis& analysis) {
  const Wording words(analysis);
  std::map<size_t, std::vector<std::string>> by_axis;
  for (const auto& [axis, levels] : analysis.identical) {
    std::vector<std::string> names;
    names.reserve(levels.size());
    for (const int level : levels) names.push_back(words.level(axis, level));
    by_axis[axis].push_back(listed_briefly(names));
  }
  std::vector<std::string> warnings;
  for (const auto& [axis, sets] : by_axis) {
    std::string text = sets.front() + " gave identical results on every seed";
    for (size_t i = 1; i < std::min(sets.size(), kMostWarnings); ++i)
      text += "; so did " + sets[i];
    warnings.push_back(fmt::format(
        "{}. Check that {} reaches the program, and that the program uses it.",
        text, analysis.results->axes[axis].name));
  }
  return warnings;
}

}  // namespace ablate::reports

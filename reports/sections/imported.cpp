#include "reports/sections/imported.h"

#include <fmt/format.h>

#include "reports/render/numbers.h"

#include <algorithm>
#include <map>
#include <set>

namespace ablate::reports {
namespace {

std::string unseeded_sentence(const Imported& imported) {
  return fmt::format(
      "No seed was recorded for {}, and each is taken to have had its own.",
      count_of(imported.unseeded, "run"));
}

/// Empty if they are not known.
std::vector<size_t> groups_of_levels(const Imported& imported,
                                     const std::string& axis,
                                     const std::string& setting) {
  const auto found = imported.level_groups.find(axis);
  return found == imported.level_groups.end() ? std::vector<size_t>()
                                              : found->second.at(setting);
}

bool spares_a_comparison(const Imported& imported, const std::string& axis,
                         const std::string& setting) {
  const auto groups = groups_of_levels(imported, axis, setting);
  return std::set(groups.begin(), groups.end()).size() < groups.size();
}

}  // namespace

std::vector<Paragraph> import_caveats(const Results& results) {
  const auto& imported = results.design.imported;
  if (!imported) return {};
  std::vector<Paragraph> found{
      {"Ablate did not choose these runs; they were imported. If runs were "
       "repeated, stopped or deleted by how they scored, or if code or data "
       "changed between them, the verdicts do not allow for that.",
       "warning"}};
  if (!imported->uncompared.empty()) {
    found.push_back(
        {fmt::format(
             "The runs also differ in {}, which the comparisons do not "
             "hold equal. Name what is a setting under --axes, and what "
             "is none under --ignore.",
             listed_briefly(imported->uncompared)),
         "warning"});
  }
  if (imported->unseeded > 0) {
    found.push_back({unseeded_sentence(*imported) +
                         " If they shared one, the intervals are too narrow.",
                     "note"});
  }
  return found;
}

std::vector<std::string> confounding_sentences(
    const Wording& words, std::span<const Contrast> contrasts) {
  const auto& imported = words.results().design.imported;
  const size_t axis = contrasts.front().axis;
  const std::string& name = words.results().axes[axis].name;
  if (!imported || !imported->confounded.contains(name)) return {};
  std::map<std::vector<std::string>, std::vector<std::string>>
      settings_by_comparisons;
  for (const std::string& setting : imported->confounded.at(name)) {
    const auto groups = groups_of_levels(*imported, name, setting);
    std::vector<std::string> affected;
    for (const Contrast& contrast : contrasts) {
      if (groups.empty() ||
          groups.at(contrast.level) != groups.at(contrast.baseline))
        affected.push_back(words.level(axis, contrast.level) + " against " +
                           words.level(axis, contrast.baseline));
    }
    if (!affected.empty()) settings_by_comparisons[affected].push_back(setting);
  }
  std::vector<std::string> sentences;
  sentences.reserve(settings_by_comparisons.size());
  for (const auto& [affected, others] : settings_by_comparisons) {
    sentences.push_back(fmt::format(
        "{} is confounded with {}{}: in these runs they change together, so a "
        "difference may be due to {}.",
        name, listed_briefly(others),
        affected.size() == contrasts.size() ? "" : " for " + listed(affected),
        others.size() == 1 ? "either" : "any of them"));
  }
  return sentences;
}

std::string import_method(const Results& results) {
  const auto& imported = results.design.imported;
  if (!imported) return "";
  std::string text =
      " The runs were made beforehand and imported: Ablate did not choose "
      "their configurations or seeds, and the analysis assumes that no run was "
      "added or left out because of its score.";
  for (const auto& [axis, others] : imported->confounded) {
    const bool in_part = std::ranges::all_of(
        others,
        std::bind_front(spares_a_comparison, std::cref(*imported), axis));
    text += fmt::format(" The effect of {} is confounded with {}{}.", axis,
                        listed_briefly(others),
                        in_part ? " in some comparisons" : "");
  }
  if (!imported->uncompared.empty()) {
    text += fmt::format(
        " The runs also differ in {}, which was not controlled for.",
        listed_briefly(imported->uncompared));
  }
  if (imported->unseeded > 0) text += ' ' + unseeded_sentence(*imported);
  return text;
}

const char* awaited_words(const Results& results) {
  return results.design.imported ? " that failed" : " still to finish or retry";
}

}  // namespace ablate::reports

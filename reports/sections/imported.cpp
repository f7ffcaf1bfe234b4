#include "reports/sections/imported.h"

#include <fmt/format.h>

#include "reports/render/numbers.h"
#include "reports/sections/wording.h"

namespace ablate::reports {
namespace {

std::string unseeded_sentence(const Imported& imported) {
  return fmt::format(
      "No seed was recorded for {}, and each is taken to have had its own.",
      count_of(imported.unseeded, "run"));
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

std::string confounding_sentence(const Results& results, size_t axis) {
  const auto& imported = results.design.imported;
  const std::string& name = results.axes[axis].name;
  if (!imported || !imported->confounded.contains(name)) return "";
  const auto& others = imported->confounded.at(name);
  return fmt::format(
      "{} is confounded with {}: in these runs they change together, so a "
      "difference may be due to {}.",
      name, listed_briefly(others),
      others.size() == 1 ? "either" : "any of them");
}

std::string import_method(const Results& results) {
  const auto& imported = results.design.imported;
  if (!imported) return "";
  std::string text =
      " The runs were made beforehand and imported: Ablate did not choose "
      "their configurations or seeds, and the analysis assumes that no run was "
      "added or left out because of its score.";
  for (const auto& [axis, others] : imported->confounded)
    text += fmt::format(" The effect of {} is confounded with {}.", axis,
                        listed_briefly(others));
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

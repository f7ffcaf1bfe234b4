#include <fmt/format.h>

#include <algorithm>

#include "reports/render/numbers.h"
#include "reports/sections/conditions.h"
#include "reports/sections/design.h"
#include "reports/sections/gaps.h"
#include "reports/sections/history.h"
#include "reports/sections/imported.h"
#include "reports/sections/sections.h"

namespace ablate::reports {

std::string study_summary(const Results& results, size_t cells) {
  const std::string version = version_phrase(results);
  const bool imported = results.design.imported.has_value();
  std::string design =
      (imported ? "imported · " : "") + count_of(cells, "cell");
  if (results.design.matched()) {
    design += " × " + count_of(results.seeds.size(), "seed");
  } else {
    if (!imported)
      design += results.design.kind == Design::Kind::kBudget ? " on a budget"
                                                             : " with repeats";
    // The dashboard's heading is made before any run is loaded.
    if (!results.runs.empty())
      design += ", " + count_of(results.runs.size(), "run");
  }
  return fmt::format("{} · {}{}", design, direction(results),
                     version.empty() ? "" : " · " + version);
}

std::vector<Paragraph> caveats(const Report& report) {
  const Analysis& analysis = report.analysis;
  const Results& results = report.results();
  std::vector<Paragraph> found = import_caveats(results);
  std::ranges::move(history_caveats(results), std::back_inserter(found));
  for (std::string& warning : provenance_warnings(report)) {
    found.push_back({std::move(warning), "warning"});
  }
  for (std::string& warning : identical_warnings(analysis)) {
    found.push_back({std::move(warning), "warning"});
  }
  if (analysis.margin_dropped) {
    found.push_back(
        {"The study's margin is not used: scores lie between 0 and 1, so it "
         "would span twenty points or more. For one point, write margin: 0.01.",
         "warning"});
  }
  if (results.split != "test") {
    found.push_back(
        {"No run has a test score, so these are validation scores. "
         "Whatever was chosen on them looks better than it is.",
         "warning"});
  }
  if (std::ranges::count(analysis.groups, Obstacle::kTokenizers,
                         &Group::obstacle) > 0) {
    found.push_back(
        {"Perplexity is per token, and these models cut the same text into "
         "different tokens: "
         "shorter ones are easier to predict. Models whose tokenizers differ "
         "are therefore not "
         "compared. A metric of their output, such as BLEU, compares them "
         "all.",
         "warning"});
  }
  std::ranges::move(gap_caveats(analysis), std::back_inserter(found));
  for (std::string& note : design_notes(analysis))
    found.push_back({std::move(note), "note"});
  for (const std::string& sentence :
       {emulation_sentence(results), plain_gpu_path_sentence(report.provenance),
        flags_sentence(analysis)}) {
    if (!sentence.empty()) found.push_back({sentence, "note"});
  }
  for (const auto& [choice, lowest, cells, tuned] : analysis.edges) {
    const Axis& axis = results.axes[choice.axis];
    found.push_back(
        {fmt::format(
             "Tuning chose {}={}, the {} edge of its range, in {} of {}. "
             "A {} value may do better.",
             axis_title(axis), level_title(axis, choice.level),
             lowest ? "lower" : "upper", cells, count_of(tuned, "cell"),
             lowest ? "lower" : "higher"),
         "note"});
  }
  if (std::ranges::any_of(analysis.contrasts, [](const Contrast& contrast) {
        return contrast.estimate.delta &&
               !contrast.estimate.noise.example_variance;
      })) {
    found.push_back(
        {"Without per-example counts, the intervals cover the choice of "
         "seed but not the choice of examples.",
         "note"});
  }
  return found;
}

Section answer_section(const Report& report) {
  Section section{"answer", "The answer"};
  if (auto text = earlier_version_sentence(report.results()); !text.empty())
    section.blocks.emplace_back(Paragraph{std::move(text), "warning"});
  const std::vector<Run>& runs = report.results().runs;
  if (std::ranges::any_of(
          runs, [](const Run& run) { return run.score.has_value(); })) {
    section.blocks.emplace_back(Paragraph{
        "In this study, " + direction(report.results()) + ".", "quiet"});
    section.blocks.emplace_back(findings(report.analysis));
  } else {
    section.blocks.emplace_back(
        Paragraph{"No run has a score yet, so there is no answer.", "empty"});
  }
  for (Paragraph& caveat : caveats(report)) {
    section.blocks.emplace_back(std::move(caveat));
  }
  return section;
}

Sections note_sections(const Results& results) {
  Sections sections = history_sections(results);
  if (results.notes.empty()) return sections;
  Section section{
      "notes",
      results.design.imported ? "Notes from the import" : "Notes from the plan",
      {},
      Rank::kSubpart};
  for (const std::string& note : results.notes)
    section.blocks.emplace_back(Paragraph{note, "note"});
  sections.push_back(std::move(section));
  return sections;
}

}  // namespace ablate::reports

#include <fmt/format.h>

#include "reports/render/numbers.h"
#include "reports/sections/conditions.h"
#include "reports/sections/design.h"
#include "reports/sections/imported.h"
#include "reports/sections/pruning.h"
#include "reports/sections/sections.h"

namespace ablate::reports {
namespace {

Table facts_table(const Report& report) {
  Table table{.id = "facts",
              .columns = {{"Recorded"}, {"Values, with the number of jobs"}},
              .style = "labelled",
              .sortable = false,
              .sql = report.queries.attempts};
  for (const Fact& fact : report.provenance.facts) {
    std::vector<std::string> values;
    values.reserve(fact.values.size() + 1);
    for (const auto& [value, jobs] : fact.values) {
      values.push_back(fmt::format("{} ({})", value, jobs));
    }
    if (values.empty()) {
      values.push_back(count_of(fact.distinct, "text") + ", not shown");
    } else if (fact.distinct > values.size()) {
      values.push_back(count_of(fact.distinct - values.size(), "other"));
    }
    table.rows.push_back(
        {{fact.name}, {.text = listed(values), .style = "prose"}});
  }
  return table;
}

Table files_table(const Provenance& provenance) {
  Table table{.id = "files",
              .columns = {{"File"}, {"SHA-256"}, {"Runs", Content::kNumber}}};
  for (const HashedFile& file : provenance.files) {
    table.rows.push_back(
        {{.text = file.path, .style = "prose"},
         {.text = file.sha256.substr(0, 16), .style = "code"},
         {std::to_string(file.runs), static_cast<double>(file.runs)}});
  }
  if (provenance.file_count > provenance.files.size()) {
    table.footer = fmt::format("The first {}.", provenance.files.size());
  }
  return table;
}

Section provenance_section(const Report& report) {
  Section section{"provenance", "Provenance", {}, Rank::kSubpart};
  for (std::string& warning : provenance_warnings(report)) {
    section.blocks.emplace_back(Paragraph{std::move(warning), "warning"});
  }
  if (report.provenance.facts.empty()) {
    section.blocks.emplace_back(
        Paragraph{report.results().design.imported
                      ? "The source records no versions or commits."
                      : "No job has finished yet.",
                  "quiet"});
  } else {
    section.blocks.emplace_back(facts_table(report));
  }
  return section;
}

}  // namespace

std::string methods_paragraph(const Analysis& analysis) {
  const Wording words(analysis);
  const Results& results = words.results();
  std::string text = fmt::format(
      "We {} {}, and report {} {}{}{}; {}. Where runs were scored at "
      "several steps, "
      "the step with the best validation score was used.",
      results.design.imported ? "analysed" : "ran", design_phrase(analysis),
      results.split, words.metric(), words.in_points() ? " × 100" : "",
      analysis.tasks.empty()
          ? ""
          : ", averaged over " + count_of(analysis.tasks.size(), "task"),
      direction(results));
  text += import_method(results);
  if (const auto tuned = axis_names(results, Role::kTuned); !tuned.empty()) {
    text += " For each configuration we chose " + listed(tuned) +
            " by the mean validation score over seeds." +
            pruning_sentence(results);
  }
  if (const auto emulation = emulation_sentence(results); !emulation.empty())
    text += " " + emulation;
  if (analysis.contrasts.empty()) return text;
  text += effects_method(analysis);
  if (const auto by = axis_names(results, Role::kBy); !by.empty()) {
    text += " Each level of " + listed(by) + " was analysed separately.";
  }
  text += interval_method(analysis);
  if (results.margin) {
    text += " Levels are called equivalent if the 90% interval lies within ±" +
            words.with_unit(significant(words.scaled(*results.margin))) + ".";
  }
  return text;
}

Sections method_sections(const Report& report) {
  Section next{"next", "What to run next"};
  for (std::string& step : next_steps(report)) {
    next.blocks.emplace_back(Paragraph{std::move(step)});
  }
  if (next.blocks.empty()) {
    next.blocks.emplace_back(Paragraph{
        "No comparison is waiting on more seeds or examples.", "quiet"});
  }
  const Provenance& provenance = report.provenance;
  Sections sections{
      std::move(next),
      {"methods", "Methods", {Paragraph{methods_paragraph(report.analysis)}}},
      provenance_section(report)};
  if (provenance.file_count > 0) {
    sections.push_back({"files",
                        count_of(provenance.file_count, "hashed file"),
                        {files_table(provenance)},
                        Rank::kFolded});
  }
  sections.push_back(
      {"study-file",
       (report.results().design.imported ? "The options of the import from "
                                         : "The study file, ") +
           provenance.file,
       {Code{provenance.source}},
       Rank::kFolded});
  return sections;
}

}  // namespace ablate::reports

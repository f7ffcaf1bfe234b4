#include <fmt/format.h>

#include <algorithm>

#include "reports/render/numbers.h"
#include "reports/sections/forest.h"
#include "reports/sections/interactions.h"
#include "reports/sections/sections.h"
#include "reports/sections/trends.h"

namespace ablate::reports {
namespace {

constexpr size_t kMostPairsNamed = 1000;

Entry failure_entry(const Contrast& contrast) {
  const auto rate = [](const Failures& failures) {
    return fmt::format("{}/{}", failures.failed, failures.ended);
  };
  const size_t failed =
      contrast.level_failures.failed + contrast.baseline_failures.failed;
  return {
      rate(contrast.level_failures) + " vs " + rate(contrast.baseline_failures),
      static_cast<double>(failed), failed == 0 ? "quiet" : ""};
}

Section forest_section(const Report& report, const Wording& words,
                       const Addresses& addresses) {
  const std::vector<Contrast>& contrasts = report.analysis.contrasts;
  Section section{"effects", "Effects"};
  if (contrasts.empty()) {
    section.blocks.emplace_back(
        Paragraph{"There is nothing to compare. Give an axis two levels, and "
                  "leave it out of "
                  "tune and by.",
                  "empty"});
    return section;
  }
  std::vector<const Estimate*> estimates;
  estimates.reserve(contrasts.size());
  for (const Contrast& contrast : contrasts)
    estimates.push_back(&contrast.estimate);
  const Forest forest(words, estimates);
  Table table{.id = "effects",
              .columns = {{"Axis"}, {"Comparison"}},
              .sql = report.queries.contrasts};
  forest.add_columns(table);
  table.columns.insert(table.columns.end(),
                       {{"Verdict"},
                        {"Holm p", Content::kNumber},
                        words.basis_column(),
                        {"Failed runs", Content::kNumber}});
  bool linked = false;
  for (size_t i = 0; i < contrasts.size(); ++i) {
    const Contrast& contrast = contrasts[i];
    const std::string verdict = verdict_name(contrast.verdict);
    const bool counts = contrast.estimate.noise.example_variance.has_value();
    std::vector<Entry> row{
        {.text = axis_title(report.results().axes[contrast.axis]),
         .detail = describe(report.results(),
                            report.analysis.groups[contrast.group].within)},
        {.text = words.comparison(contrast),
         .href = counts ? addresses.examples(i) : ""}};
    linked = linked || !row[1].href.empty();
    forest.add_entries(contrast.estimate, verdict, row);
    row.push_back(verdict_entry(contrast));
    row.push_back({p_text(contrast.p_adjusted), contrast.p_adjusted});
    row.push_back(Wording::basis_entry(contrast.estimate,
                                       contrast.omissions.missing.size()));
    row.push_back(failure_entry(contrast));
    table.rows.push_back(std::move(row));
  }
  section.blocks.emplace_back(Paragraph{
      fmt::format(
          "Each is the first level minus the second, over pairs of cells that "
          "differ in no other axis.{}{}{}",
          std::ranges::any_of(estimates, &Estimate::fitted)
              ? " Cells without a result are estimated from the others."
              : "",
          report.results().margin ? " The shaded band is the margin." : "",
          linked ? " Follow one to the examples that it fixed and broke." : ""),
      "quiet"});
  section.blocks.emplace_back(std::move(table));
  return section;
}

void add_omissions(const Report& report, const Wording& words,
                   Sections& sections) {
  Table table{.id = "left-out",
              .columns = {{"Comparison"}, {"Pair"}, {"What happened"}, {"Why"}},
              .sql = report.queries.failures};
  size_t total = 0;
  for (const auto& [kind, member] :
       {std::pair("missing", &Omissions::missing),
        std::pair("left out", &Omissions::identical),
        std::pair("counted, without some runs", &Omissions::partial)}) {
    for (const Contrast& contrast : report.analysis.contrasts) {
      for (const LeftOut& one : contrast.omissions.*member) {
        if (++total > kMostPairsNamed) continue;
        const std::string pair = describe(report.results(), one.levels);
        table.rows.push_back(
            {{contrast_title(words, contrast)},
             {.text = pair.empty() ? "the only one" : pair, .style = "prose"},
             {kind},
             {.text = shortened(one.reason, 300), .style = "prose"}});
      }
    }
  }
  if (total == 0) return;
  if (total > kMostPairsNamed) {
    table.footer =
        fmt::format("The first {}; the JSON report has all.", kMostPairsNamed);
  }
  sections.push_back(
      {"left-out",
       count_of(total, "pair") + " missing, incomplete or left out",
       {std::move(table)},
       Rank::kFolded});
}

void add_tasks(const Report& report, const Wording& words, Sections& sections) {
  const Analysis& analysis = report.analysis;
  if (analysis.tasks.empty() || analysis.contrasts.empty()) return;
  Table table{
      .id = "tasks", .columns = {{"Comparison"}}, .sql = report.queries.tasks};
  for (const std::string& task : analysis.tasks) {
    table.columns.push_back(
        {task_title(report.results(), task), Content::kNumber});
  }
  for (const Contrast& contrast : analysis.contrasts) {
    std::vector<Entry> row{{contrast_title(words, contrast)}};
    for (const Estimate& estimate : contrast.tasks) {
      row.push_back({words.delta(estimate), estimate.delta, "",
                     estimate.low ? words.interval(estimate) : ""});
    }
    table.rows.push_back(std::move(row));
  }
  sections.push_back(
      {"tasks",
       "By task",
       {Paragraph{
            "Differences with 95% intervals. They are not corrected for their "
            "number, and carry no verdict.",
            "quiet"},
        std::move(table)},
       Rank::kSubpart});
}

}  // namespace

std::string contrast_title(const Wording& words, const Contrast& contrast) {
  return words.within(axis_title(words.results().axes[contrast.axis]) + ": " +
                          words.comparison(contrast),
                      contrast.group);
}

Sections effect_sections(const Report& report, const Addresses& addresses) {
  const Wording words(report.analysis);
  Sections sections;
  sections.push_back(forest_section(report, words, addresses));
  add_omissions(report, words, sections);
  append(sections, trend_sections(report));
  append(sections, interaction_sections(report));
  add_tasks(report, words, sections);
  return sections;
}

}  // namespace ablate::reports

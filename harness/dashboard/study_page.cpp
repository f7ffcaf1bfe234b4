#include <fmt/format.h>

#include <algorithm>

#include "common/http/http.h"
#include "harness/dashboard/pages.h"
#include "harness/results/paper.h"
#include "harness/results/report.h"
#include "reports/sections/formats.h"
#include "reports/sections/sendable.h"

namespace ablate::dashboard {
namespace {

using reports::Report;
using reports::Section;
using reports::Sections;

reports::Addresses addresses_for(const Visit& visit, const Report& report) {
  return {.runs =
              [&](const reports::Levels& levels) {
                return with_levels(visit.here.study(visit.subject, "runs"),
                                   report.results(), levels)
                    .text();
              },
          .examples =
              [&](size_t contrast) {
                return visit.here.study(visit.subject, "examples")
                    .with("contrast", std::to_string(contrast))
                    .text();
              }};
}

/// Puts the form in place of the heading, which the tab already gives.
Sections under_form(reports::Form form, Sections sections) {
  sections.front().heading.clear();
  sections.insert(sections.begin(), {"controls", "", {std::move(form)}});
  return sections;
}

/// The default table, and the figures that the study has results for.
Sections paper_downloads(const Visit& visit, const Report& report) {
  const reports::Analysis& analysis = report.analysis;
  if (std::ranges::none_of(analysis.cells,
                           [](auto& cell) { return !!cell.score.mean; }))
    return {};
  const Address file =
      visit.here.at("/api/studies/" + url_escape(visit.subject) + "/paper");
  reports::Links files;
  for (const auto& [figure, exists] :
       {std::pair("", true), std::pair("effects", !analysis.contrasts.empty()),
        std::pair("trend", !analysis.trends.empty()),
        std::pair("cost", std::ranges::any_of(analysis.cells, [](auto& cell) {
                    return !!cell.seconds;
                  }))}) {
    const bool is_figure = *figure != '\0';
    for (const PaperFormat& format : paper_formats()) {
      if (!exists || format.is_figure != is_figure) continue;
      files.links.push_back(
          {fmt::format("{}.{}", is_figure ? figure : "table", format.extension),
           file.with("figure", figure)
               .with("format", std::string(format.name))
               .text()});
    }
  }
  return {{"paper", "For a paper", {std::move(files)}}};
}

Sections answer_tab(const Visit& visit, const Report& report) {
  Sections sections{answer_section(report)};
  append(sections, note_sections(report.results()));
  append(sections, effect_sections(report, addresses_for(visit, report)));
  reports::Links files;
  const Address file =
      visit.here.at("/api/studies/" + url_escape(visit.subject) + "/report");
  for (const reports::Format& format : reports::formats()) {
    files.links.push_back(
        {visit.subject + "." + std::string(format.extension),
         file.with("format", std::string(format.name)).text()});
  }
  sections.push_back({"downloads", "Download the report", {std::move(files)}});
  append(sections, paper_downloads(visit, report));
  return sections;
}

Sections grid_tab(const Visit& visit, const Report& report) {
  return under_form(filter_form(visit.here, report.results()),
                    grid_sections(report, addresses_for(visit, report),
                                  level_filter(visit.here, report.results())));
}

Sections scores_tab(const Visit& visit, const Report& report) {
  auto scores = load_cell_scores(visit.database, report.analysis);
  if (!visit.is_owner()) redact_scores(visit.redactor(), scores);
  auto sections = score_sections(report.analysis, scores);
  if (!sections.empty()) return sections;
  return {{"scores",
           "",
           {reports::Paragraph{"No run has a score beyond the primary metric.",
                               "empty"}}}};
}

Sections costs_tab(const Visit& /*visit*/, const Report& report) {
  return {cost_section(report)};
}

Sections examples_tab(const Visit& visit, const Report& report) {
  constexpr size_t kMostListed = 500;
  const reports::Analysis& analysis = report.analysis;
  if (analysis.contrasts.empty())
    return {{"examples", "", change_blocks(analysis, {})}};
  const reports::Changes changes = chosen_changes(visit, analysis);
  const reports::Wording words(analysis);
  reports::Field field{"select", "contrast", "Comparison",
                       std::to_string(changes.contrast)};
  for (size_t i = 0; i < analysis.contrasts.size(); ++i) {
    if (i >= kMostListed && i != changes.contrast) continue;
    field.options.push_back(
        {std::to_string(i), contrast_title(words, analysis.contrasts[i])});
  }
  Section section{"examples", "", change_blocks(analysis, changes)};
  section.blocks.emplace_back(reports::Links{page_links(
      visit.here, "page", std::max(changes.total_better, changes.total_worse),
      kPageExamples, "examples")});
  return under_form(
      visit.here.form("filter",
                      {std::move(field), {.kind = "button", .label = "Show"}}),
      {std::move(section)});
}

Sections methods_tab(const Visit& /*visit*/, const Report& report) {
  return method_sections(report);
}

struct Tab {
  const char* part;
  const char* title;
  Sections (*sections)(const Visit&, const Report&);  // Null for the runs.
  bool filters = false;  // It applies a filter on levels.
};

constexpr Tab kTabs[] = {
    {"", "Answer", answer_tab},
    {"grid", "Grid", grid_tab, true},
    {"scores", "Metrics", scores_tab},
    {"curves", "Curves", curves_tab, true},
    {"costs", "Costs", costs_tab},
    {"examples", "Examples", examples_tab},
    {"ratings", "Ratings", ratings_tab},
    {"runs", "Runs", nullptr, true},
    {"methods", "Next and methods", methods_tab},
};

}  // namespace

reports::Changes chosen_changes(const Visit& visit,
                                const reports::Analysis& analysis) {
  const std::int64_t contrast = visit.here.number("contrast").value_or(0);
  if (contrast < 0 || contrast >= std::ssize(analysis.contrasts)) {
    throw NotFound(fmt::format("the study has no contrast {}", contrast));
  }
  reports::Changes changes =
      load_changes(visit.database, analysis, contrast,
                   visit.here.page() * kPageExamples, kPageExamples);
  if (!visit.is_owner()) redact_changes(visit.redactor(), changes);
  return changes;
}

Page study_page(const Visit& visit) {
  const Outline outline = visit.outline();
  const auto* tab = std::ranges::find(kTabs, visit.part, &Tab::part);
  if (tab == std::end(kTabs)) throw NotFound("a study has no such page");
  Page page{.title = visit.subject,
            .subtitle = study_summary(outline.results, outline.cells),
            .live = true};
  // A filter on levels follows the reader among the tabs that apply it.
  const reports::Levels filter = level_filter(visit.here, outline.results);
  for (const Tab& other : kTabs) {
    Address address = visit.here.study(visit.subject, other.part);
    if (other.filters) address = with_levels(address, outline.results, filter);
    page.tabs.push_back({other.title, address.text(), &other == tab});
  }
  if (!tab->filters &&
      std::ranges::count(filter, reports::kNoLevel) < std::ssize(filter)) {
    page.sections.push_back(
        {"unfiltered",
         "",
         {reports::Paragraph{
             "This tab covers the whole study. The filter in its address "
             "applies to Grid, Curves and Runs.",
             "note"}}});
  }
  if (tab->sections == nullptr) {
    page.sections = run_list_sections(visit, outline);
    return page;
  }
  if (visit.part.empty())
    page.sections.push_back(progress_section(visit, outline));
  append(page.sections, tab->sections(visit, *visit.report()));
  paginate(page.sections, visit.here);
  return page;
}

}  // namespace ablate::dashboard

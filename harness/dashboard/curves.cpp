// The curves of runs and of a study, for pages and for the API that their
// charts ask for detail.

#include <fmt/format.h>

#include <algorithm>

#include "common/http/http.h"
#include "harness/dashboard/pages.h"
#include "harness/results/run_curves.h"
#include "reports/render/charts.h"
#include "reports/sections/report_json.h"

namespace ablate::dashboard {
namespace {

using reports::CurveChart;

/// Keeps a page small, however many runs and metrics it has.
constexpr size_t kPointsOnPage = 4800;
constexpr size_t kMostRunsOnTab = 24;
constexpr const char* kEachRun = "each run";

reports::CurveView view_of(const Address& here) {
  constexpr std::int64_t kFewest = 10;
  constexpr std::int64_t kMost = 2000;
  reports::CurveView view;
  view.from = here.number("from").value_or(view.from);
  view.to = here.number("to").value_or(view.to);
  if (view.from > view.to) throw InputError("from must not be later than to");
  const std::int64_t points =
      here.number("points").value_or(static_cast<std::int64_t>(view.points));
  if (points < kFewest || points > kMost) {
    throw InputError(
        fmt::format("points must be from {} to {}", kFewest, kMost));
  }
  view.points = points;
  const std::string spacing = here["spacing"];
  if (!spacing.empty() && spacing != "log" && spacing != "even")
    throw InputError("spacing must be even or log, not '" + spacing + "'");
  view.log_steps = spacing == "log";
  return view;
}

ShownName shown_name_for(const Visit& visit) {
  return [&visit](const std::string& name) {
    return visit.is_owner() ? name : visit.redactor().name(name);
  };
}

RunCurves run_curves_for(const Visit& visit,
                         const std::vector<std::int64_t>& runs) {
  std::map<std::string, Outline> outlines;
  return {visit.database, runs, shown_name_for(visit), [&](Json& run) {
            if (visit.is_owner()) return;
            const std::string study = run["study"];
            if (!outlines.contains(study))
              outlines[study] = visit.outline(study);
            visit.make_sendable(run, outlines[study]);
          }};
}

/// Those that the address names, or else `usual`.
std::vector<LoggedMetric> chosen_metrics(const Visit& visit,
                                         const std::vector<LoggedMetric>& all,
                                         std::vector<LoggedMetric> usual) {
  const std::string wanted = visit.here["metric"];
  return wanted.empty() ? std::move(usual) : metrics_called(all, wanted);
}

reports::Field metric_choice(const Visit& visit,
                             const std::vector<LoggedMetric>& metrics,
                             const char* usual) {
  std::vector<std::string> titles;
  std::string family;
  for (const LoggedMetric& metric : metrics) {
    if (std::exchange(family, metric.family()) != metric.family())
      titles.push_back(family);
    if (metric.title() != family) titles.push_back(metric.title());
  }
  return choice(visit.here, "metric", "Metric", titles, usual);
}

reports::Block run_chart_block(const Visit& visit,
                               const std::vector<std::int64_t>& runs,
                               std::vector<CurveChart> charts,
                               const std::string& id_suffix = "") {
  const std::string wanted = visit.here["metric"];
  if (charts.empty()) {
    return reports::Paragraph{
        wanted.empty() ? "No points have been logged."
                       : "No points of " + wanted + " have been logged.",
        "empty"};
  }
  reports::share_points(charts, kPointsOnPage);
  std::string source = visit.here.at("/api/curves").text();
  for (const std::int64_t run : runs) source += fmt::format("&run={}", run);
  reports::Charts drawn;
  for (CurveChart& chart : charts) {
    // One run's chart may have been narrowed to one of its tasks.
    const bool as_asked = runs.size() == 1 && !wanted.empty();
    chart.source =
        source + "&metric=" + url_escape(as_asked ? wanted : chart.metric);
    drawn.charts.emplace_back(curve_chart(chart)).id += id_suffix;
  }
  return drawn;
}

/// The one that `by` names; or else the first that is compared, or the first.
std::optional<size_t> grouping_axis(const Visit& visit,
                                    const reports::Results& results) {
  const std::vector<reports::Axis>& axes = results.axes;
  const std::string wanted = visit.here["by"];
  const auto axis = wanted.empty()
                        ? std::ranges::find(axes, reports::Role::kCompared,
                                            &reports::Axis::role)
                        : std::ranges::find(axes, wanted, &reports::Axis::name);
  if (axis != axes.end()) return axis - axes.begin();
  if (!wanted.empty())
    throw InputError("the study has no axis '" + wanted + "'");
  return axes.empty() ? std::optional<size_t>() : 0;
}

/// A curve for each of the first few runs that pass the filter and `wanted`.
/// If `metrics` is empty, it becomes theirs.
reports::Sections single_run_sections(
    const Visit& visit, const reports::Results& results,
    reports::Section section,
    const std::function<bool(const reports::Run&)>& wanted,
    std::vector<LoggedMetric>& metrics) {
  const reports::Levels filter = level_filter(visit.here, results);
  std::vector<std::int64_t> runs;
  for (const reports::Run& run : results.runs) {
    if (wanted(run) && reports::passes(run.levels, filter))
      runs.push_back(run.id);
  }
  if (runs.empty()) return {};
  if (runs.size() > kMostRunsOnTab) {
    section.blocks.emplace_back(reports::Paragraph{
        fmt::format("The first {} of {} runs. Filter by level to see others.",
                    kMostRunsOnTab, runs.size()),
        "quiet"});
    runs.resize(kMostRunsOnTab);
  }
  const RunCurves curves = run_curves_for(visit, runs);
  if (metrics.empty()) metrics = curves.metrics();
  section.blocks.push_back(run_chart_block(
      visit, runs,
      curves.charts(
          chosen_metrics(visit, curves.metrics(),
                         main_metrics(curves.metrics(), results.metric)),
          {}),
      "-" + section.id));
  reports::Links pages;
  for (const std::int64_t run : runs)
    pages.links.push_back(
        {fmt::format("Run {}", run), visit.here.run(run).text()});
  section.blocks.emplace_back(std::move(pages));
  return {std::move(section)};
}

std::shared_ptr<StudyCurves> study_curves_for(const Visit& visit,
                                              const reports::Report& report) {
  return visit.reports.curves(visit.database, report, shown_name_for(visit));
}

std::vector<CurveChart> study_charts(const Visit& visit,
                                     const reports::Results& results,
                                     StudyCurves& curves,
                                     const reports::CurveView& view) {
  return curves.charts(
      chosen_metrics(visit, curves.metrics(),
                     main_metrics(curves.metrics(), results.metric)),
      grouping_axis(visit, results), level_filter(visit.here, results), view);
}

reports::Sections mean_curve_sections(const Visit& visit,
                                      const reports::Results& results,
                                      StudyCurves& curves) {
  std::vector<CurveChart> charts = study_charts(visit, results, curves, {});
  reports::share_points(charts, kPointsOnPage);
  const Address source = with_levels(
      visit.here.at("/api/studies/" + url_escape(visit.subject) + "/curves"),
      results, level_filter(visit.here, results));
  for (CurveChart& chart : charts) {
    chart.source = with_levels(source, results, chart.within_levels)
                       .with("metric", chart.metric)
                       .with("by", chart.axis)
                       .text();
  }
  if (charts.empty() && !curves.metrics().empty()) {
    return {
        {"curves",
         "",
         {reports::Paragraph{
             "No run that the verdicts rest on has such a curve.", "empty"}}}};
  }
  reports::Sections sections = curve_sections(results, std::move(charts));
  sections.front().heading.clear();
  for (size_t i = 1; i < sections.size(); ++i)
    sections[i].rank = reports::Rank::kPart;
  return sections;
}

Json curves_of_runs(const Visit& visit, const std::vector<std::int64_t>& runs) {
  const reports::CurveView view = view_of(visit.here);
  for (const std::int64_t run : runs) {
    if (visit.is_owner()) {
      require_run(visit.database, run);
    } else {
      require_current_run(visit.database, run);
    }
  }
  const RunCurves curves = run_curves_for(visit, runs);
  return reports::curves_json(curves.charts(
      chosen_metrics(visit, curves.metrics(), curves.metrics()), view));
}

}  // namespace

reports::Section run_curve_section(const Visit& visit,
                                   const std::vector<Json>& runs) {
  std::vector<std::int64_t> ids;
  ids.reserve(runs.size());
  for (const Json& run : runs) ids.push_back(run["run_id"]);
  const RunCurves curves = run_curves_for(visit, ids);
  const std::vector<LoggedMetric>& metrics = curves.metrics();
  std::vector<CurveChart> charts =
      curves.charts(chosen_metrics(visit, metrics, metrics), {});
  reports::Section section{"curves", "Curves"};
  const bool has_all =
      visit.here["metric"].empty() &&
      (metrics.empty() || charts.back().metric == metrics.back().title() ||
       (ids.size() == 1 && charts.back().metric == metrics.back().family()));
  if (!has_all) {
    std::vector<reports::Field> fields{
        metric_choice(visit, metrics, "the first"),
        {.kind = "button", .label = "Show"}};
    for (const std::string& run : visit.here.all("run"))
      fields.push_back({.kind = "hidden", .name = "run", .value = run});
    section.blocks.emplace_back(visit.here.form("metric", std::move(fields)));
  }
  section.blocks.push_back(run_chart_block(visit, ids, std::move(charts)));
  return section;
}

reports::Sections curves_tab(const Visit& visit,
                             const reports::Report& report) {
  const reports::Results& results = report.results();
  const auto curves = study_curves_for(visit, report);
  std::vector<LoggedMetric> metrics = curves->metrics();
  const auto has_started = [](const reports::Run& run) {
    return run.state != "queued";
  };
  reports::Sections sections;
  // Until a run has succeeded, there is nothing to take the mean of.
  if (visit.here["show"] == kEachRun || metrics.empty()) {
    sections = single_run_sections(visit, results, {"each-run", "Each run"},
                                   has_started, metrics);
  }
  if (sections.empty()) {
    sections = mean_curve_sections(visit, results, *curves);
    append(sections,
           single_run_sections(
               visit, results, {"running-curves", "Running now"},
               [](const reports::Run& run) { return run.state == "running"; },
               metrics));
  }
  std::vector<reports::Field> fields{
      metric_choice(visit, metrics, "main ones")};
  if (const auto axis = grouping_axis(visit, results)) {
    std::vector<std::string> names;
    names.reserve(results.axes.size());
    for (const reports::Axis& own : results.axes) names.push_back(own.name);
    fields.emplace_back(choice(visit.here, "by", "Group by", names, "")).value =
        names[*axis];
  }
  fields.push_back(choice(visit.here, "show", "Show", {kEachRun}, "means"));
  sections.insert(
      sections.begin(),
      {"controls", "", {filter_form(visit.here, results, std::move(fields))}});
  return sections;
}

Json run_curves_json(const Visit& visit) {
  return curves_of_runs(visit, {visit.run()});
}

Json compared_curves_json(const Visit& visit) {
  std::vector<std::int64_t> runs;
  for (const std::string& run : visit.here.all("run"))
    runs.push_back(whole_number(run, "a run"));
  if (runs.empty() || runs.size() > reports::kMostCurves) {
    throw InputError(fmt::format("give from 1 to {} runs, as in run=7&run=9",
                                 reports::kMostCurves));
  }
  return curves_of_runs(visit, runs);
}

Json study_curves_json(const Visit& visit) {
  const reports::CurveView view = view_of(visit.here);
  const auto report = visit.report();
  return reports::curves_json(study_charts(
      visit, report->results(), *study_curves_for(visit, *report), view));
}

}  // namespace ablate::dashboard

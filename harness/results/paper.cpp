#include "harness/results/paper.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "harness/results/curves.h"
#include "harness/results/labels.h"
#include "harness/results/load_runs.h"
#include "harness/results/ratings.h"
#include "harness/system/host.h"
#include "harness/system/process.h"
#include "reports/paper/figures.h"

namespace ablate {
namespace {

constexpr PaperFormat kPaperFormats[] = {
    {"latex", "tex", "text/x-tex; charset=utf-8", false},
    {"markdown", "md", "text/markdown; charset=utf-8", false},
    {"csv", "csv", "text/csv; charset=utf-8", false},
    {"pdf", "pdf", "application/pdf", true},
    {"svg", "svg", "image/svg+xml", true},
    {"png", "png", "image/png", true},
};

reports::Results load_scores(Database& database, Outline outline,
                             const reports::Results& primary,
                             const std::string& metric, bool by_task) {
  outline.results.split = primary.split;
  outline.results.maximise = goal_of(outline.results, metric) != Goal::kMin;
  outline.results.metric = metric;
  reports::Results results;
  database.use([&](pqxx::connection& connection) {
    ReadTransaction snapshot(connection);
    results = load_runs(snapshot, outline, by_task);
  });
  return results;
}

/// Those that are called `name` or, without one, the report's first.
std::vector<LoggedMetric> chosen_curves(const StudyCurves& curves,
                                        const std::string& primary,
                                        const std::string& name) {
  const std::vector<LoggedMetric>& all = curves.metrics();
  if (all.empty()) throw InputError("no run that succeeded has logged a curve");
  std::vector<std::string> families;
  for (const LoggedMetric& metric : all) {
    if (std::ranges::count(families, metric.family()) == 0)
      families.push_back(metric.family());
  }
  std::string family =
      name.empty() ? main_metrics(all, primary).front().family() : name;
  if (std::ranges::count(families, family) == 0) {
    const auto named = std::ranges::find(all, name, &LoggedMetric::name);
    if (named != all.end()) family = named->family();
  }
  reports::require_one_of(family, families, "curve", "--metrics");
  return metrics_called(all, family);
}

reports::LoggedCurves load_curves(Database& database,
                                  const reports::Report& report,
                                  const reports::PaperRequest& request,
                                  std::optional<size_t> axis,
                                  const reports::Levels& filter) {
  StudyCurves curves(database, report.analysis);
  const auto family =
      chosen_curves(curves, report.results().metric,
                    request.metrics.empty() ? "" : request.metrics.front());
  std::vector<std::string> tasks;
  tasks.reserve(family.size());
  for (const LoggedMetric& metric : family) tasks.push_back(metric.task);
  for (const std::string& task : request.tasks)
    reports::require_one_of(task, tasks, "task with this curve", "--tasks");
  reports::LoggedCurves logged{family.front().name, family.front().validation};
  for (const LoggedMetric& metric : family) {
    if (!request.tasks.empty() &&
        std::ranges::count(request.tasks, metric.task) == 0)
      continue;
    for (auto& chart : curves.charts({metric}, axis, filter, {})) {
      chart.task = metric.one_of_several ? metric.task : "";
      logged.charts.push_back(std::move(chart));
    }
  }
  return logged;
}

std::string drawn_figure(const reports::Figure& figure, std::string_view format,
                         const std::string& font) {
  Command command;
  command.arguments = {
      sibling_program("ablate-figure"), std::string(format),
      font.empty() ? sibling_program(ABLATE_FONT).string() : font};
  Finished finished = run_to_end(std::move(command), to_text(figure));
  if (finished.exit.status == 2) throw InputError(finished.errors);
  if (!finished.exit.succeeded()) {
    throw std::runtime_error(fmt::format("ablate-figure ended with {}: {}",
                                         finished.exit.describe(),
                                         finished.errors));
  }
  return std::move(finished.output);
}

}  // namespace

std::span<const PaperFormat> paper_formats() { return kPaperFormats; }

PaperFile write_paper(Database& database, const Outline& outline,
                      const reports::Report& report,
                      const reports::PaperRequest& request,
                      const PaperFormat& format) {
  std::optional<reports::Ratings> ratings;
  reports::PaperSource source{report};
  source.names = load_score_names(database, outline.id);
  source.scores = [&](const std::string& metric, bool by_task) {
    return load_scores(database, outline, report.results(), metric, by_task);
  };
  source.ratings = [&]() -> const reports::Ratings& {
    if (!ratings) ratings = load_ratings(database, report.results());
    return *ratings;
  };
  source.curves = [&](std::optional<size_t> axis,
                      const reports::Levels& filter) {
    return load_curves(database, report, request, axis, filter);
  };
  if (format.is_figure) {
    const reports::Figure figure = paper_figure(source, request);
    return {drawn_figure(figure, format.name, request.font),
            figure.description};
  }
  if (format.name == "latex") {
    return {to_latex(
        paper_table(source, request, reports::Markup::kLatex),
        reports::width_in_points(request.width),
        request.label.empty() ? outline.results.study : request.label)};
  }
  const auto table = paper_table(source, request, reports::Markup::kPlain);
  return {format.name == "csv" ? to_csv(table) : to_markdown(table)};
}

}  // namespace ablate

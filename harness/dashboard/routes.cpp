// Every address of the dashboard, with its method and who may use it.

#include "harness/dashboard/routes.h"

#include <fmt/format.h>

#include "common/table.h"
#include "harness/dashboard/pages.h"
#include "harness/results/paper.h"
#include "reports/render/html.h"
#include "reports/sections/formats.h"
#include "reports/sections/report_json.h"

namespace ablate::dashboard {
namespace {

template <auto Make>
Response page(const Visit& visit) {
  return page_response(visit, Make(visit));
}

template <auto Make>
Response json(const Visit& visit) {
  return json_response(Make(visit));
}

/// Each format makes the whole report fit to send, whoever asks.
Response report_file(const Visit& visit) {
  const std::string name = visit.here["format"];
  const reports::Format& format =
      reports::format_named(name.empty() ? "json" : name);
  const auto report = visit.reports.get(
      visit.database, load_outline(visit.database, visit.subject));
  return {write_report(visit.database, *report, format),
          std::string(format.media_type), 200,
          visit.subject + "." + std::string(format.extension)};
}

/// Likewise for the default table, or a `figure`.
Response paper_file(const Visit& visit) {
  const std::string name = visit.here["format"];
  const PaperFormat& format =
      entry_named(paper_formats(), name.empty() ? "latex" : name, "format");
  reports::PaperRequest request;
  request.figure = visit.here["figure"];
  const Outline outline = load_outline(visit.database, visit.subject);
  return {
      write_paper(visit.database, outline,
                  *visit.reports.get(visit.database, outline), request, format)
          .content,
      std::string(format.media_type), 200,
      fmt::format("{}-{}.{}", visit.subject,
                  request.figure.empty() ? "table" : request.figure,
                  format.extension)};
}

Response console(const Visit& visit) {
  return visit.here["format"] == "csv" ? console_file(visit)
                                       : page<console_page>(visit);
}

Json studies_json(const Visit& visit) { return visit.list_studies(); }

Json progress_json(const Visit& visit) {
  return load_progress(visit.database, visit.outline().id);
}

Json runs_json(const Visit& visit) {
  return chosen_runs(visit, visit.outline());
}

Json changed_examples_json(const Visit& visit) {
  const auto report = visit.report();
  return reports::changes_json(chosen_changes(visit, report->analysis));
}

Json run_json(const Visit& visit) { return visit.load_run(visit.run()); }

Json routes_json(const Visit& visit);

constexpr Role kOwner = Role::kOwner;
constexpr Role kReaders = Role::kReader;
constexpr Role kRaters = Role::kRater;

/// A route that names no role is the owner's. One for readers must keep to the
/// rules in visit.h.
constexpr Route kRoutes[] = {
    {"/", page<studies_page>, kReaders},
    {"/studies/*", page<study_page>, kReaders},
    {"/studies/*/grid", page<study_page>, kReaders},
    {"/studies/*/scores", page<study_page>, kReaders},
    {"/studies/*/curves", page<study_page>, kReaders},
    {"/studies/*/costs", page<study_page>, kReaders},
    {"/studies/*/examples", page<study_page>, kReaders},
    {"/studies/*/ratings", page<study_page>, kReaders},
    {"/studies/*/runs", page<study_page>, kReaders},
    {"/studies/*/methods", page<study_page>, kReaders},
    {"/runs/*", page<run_page>, kReaders},
    {"/compare", page<compare_page>, kReaders},
    {"/actions", page<actions_page>},
    {"/actions", act_on_runs, kOwner, Method::kPost},
    {"/sql", console},

    {"/links", page<links_page>},
    {"/links", post_link, kOwner, Method::kPost},
    {"/links/withdraw", post_withdrawal, kOwner, Method::kPost},
    {"/raters", post_rater, kOwner, Method::kPost},
    {kRatingPath, page<rating_page>, kRaters},
    {kRatingPath, post_scores, kRaters, Method::kPost},

    {"/api/studies", json<studies_json>, kReaders},
    {"/api/studies/*", json<progress_json>},
    {"/api/studies/*/report", report_file, kReaders},
    {"/api/studies/*/paper", paper_file, kReaders},
    {"/api/studies/*/runs", json<runs_json>, kReaders},
    {"/api/studies/*/examples", json<changed_examples_json>, kReaders},
    {"/api/studies/*/curves", json<study_curves_json>, kReaders},
    {"/api/curves", json<compared_curves_json>, kReaders},
    {"/api/runs/*", json<run_json>, kReaders},
    {"/api/runs/*/curves", json<run_curves_json>, kReaders},
    {"/api/runs/*/examples", json<chosen_examples>, kReaders},
    {"/api/runs/*/files", json<run_files_json>},
    {"/api/runs/*/file", run_file},
    {"/api/sql", console_file},
    {"/api/routes", json<routes_json>},
};

Json routes_json(const Visit& /*visit*/) {
  Json routes = Json::array();
  for (const Route& route : kRoutes) {
    routes.push_back({{"path", route.path},
                      {"method", route.method == Method::kGet ? "GET" : "POST"},
                      {"role", role_name(route.least)}});
  }
  return routes;
}

}  // namespace

const Route* find_route(std::string_view path, Method method) {
  for (const Route& route : kRoutes) {
    if (route.path == path && route.method == method) return &route;
  }
  return nullptr;
}

Response page_response(const Visit& visit, Page page, int status) {
  const auto add = [&](const std::string& text, const char* path) {
    const Address address = visit.here.at(path);
    page.site.push_back({text, address.text(), visit.here.path() == path});
  };
  if (visit.may_open("/")) add("Studies", "/");
  if (visit.may_open("/compare")) add("Compare", "/compare");
  if (visit.is_owner()) {
    add("SQL", "/sql");
    add("Sharing", "/links");
  }
  if (!page.site.empty() &&
      std::ranges::none_of(page.site, &reports::Link::current)) {
    page.site.front().current = true;
  }
  if (visit.visitor.role == Role::kReader) {
    page.subtitle += (page.subtitle.empty() ? "" : " · ") +
                     ("Read-only, for " + visit.visitor.name);
  }
  return {.body = reports::to_html(page), .status = status};
}

Response json_response(const Json& value, int status) {
  return {to_text(value) + "\n", "application/json", status};
}

}  // namespace ablate::dashboard

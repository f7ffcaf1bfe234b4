#include "harness/dashboard/dashboard.h"

#include <algorithm>

#include "common/http/http.h"
#include "harness/dashboard/pages.h"
#include "harness/database/unavailable.h"
#include "harness/results/console.h"
#include "reports/render/html.h"
#include "reports/sections/formats.h"
#include "reports/sections/report_json.h"

namespace ablate::dashboard {
namespace {

Response page_response(Page page, const Address& here, const std::string& path,
                       int status = 200) {
  page.site = {{"Studies", here.at("/").text(), path != "/sql"},
               {"SQL", here.at("/sql").text(), path == "/sql"}};
  return {.body = reports::to_html(page), .status = status};
}

Response json_response(const Json& value, int status = 200) {
  return {to_text(value) + "\n", "application/json", status};
}

Response report_file(const Visit& visit) {
  const std::string name = visit.here["format"];
  const reports::Format& format =
      reports::format_named(name.empty() ? "json" : name);
  const auto report = visit.reports.get(visit.database, visit.outline());
  return {format.write(*report, format.needs_details
                                    ? load_details(visit.database, *report)
                                    : reports::Details()),
          std::string(format.media_type), 200,
          visit.subject + "." + std::string(format.extension)};
}

Response query_file(const Visit& visit) {
  const bool csv = visit.here["format"] == "csv";
  return {console_export(visit.database, visit.here["q"], csv),
          csv ? "text/csv; charset=utf-8" : "application/json", 200,
          csv ? "query.csv" : ""};
}

Response api_response(const Visit& visit, const std::string& route) {
  Database& database = visit.database;
  if (route == "/studies") return json_response(list_studies(database));
  if (route == "/studies/*")
    return json_response(load_progress(database, visit.outline().id));
  if (route == "/studies/*/report") return report_file(visit);
  if (route == "/studies/*/runs")
    return json_response(chosen_runs(visit, visit.outline()));
  if (route == "/studies/*/examples") {
    const auto report = visit.reports.get(database, visit.outline());
    return json_response(
        reports::changes_json(chosen_changes(visit, report->analysis)));
  }
  if (route == "/runs/*") return json_response(load_run(database, visit.run()));
  if (route == "/runs/*/curves") {
    return json_response(reports::curves_json(
        run_curves(visit, {load_run(database, visit.run())})));
  }
  if (route == "/runs/*/examples") return json_response(chosen_examples(visit));
  if (route == "/runs/*/files") return json_response(run_files_json(visit));
  if (route == "/runs/*/file") return run_file(visit);
  if (route == "/sql") return query_file(visit);
  throw NotFound("the API has no such address");
}

Page page_for(const Visit& visit, const std::string& route) {
  if (route == "/") return studies_page(visit);
  if (route.starts_with("/studies/*")) return study_page(visit);
  if (route == "/runs/*") return run_page(visit);
  if (route == "/compare") return compare_page(visit);
  if (route == "/sql") return console_page(visit);
  throw NotFound("there is no such page");
}

/// Moves the path's second segment, and what follows it, to the visit. Returns
/// the path with a star in that segment's place.
std::string take_subject(const std::string& path, Visit& visit) {
  const size_t start = path.find('/', 1);
  if (start == std::string::npos) return path;
  const size_t end = std::min(path.find('/', start + 1), path.size());
  visit.subject = path.substr(start + 1, end - start - 1);
  visit.part = path.substr(std::min(end + 1, path.size()));
  return path.substr(0, start) + "/*" + path.substr(end);
}

std::string encoded_path(const std::string& path) {
  std::string encoded;
  for (const char letter : path)
    encoded += letter == '/' ? "/" : url_escape({letter});
  return encoded;
}

}  // namespace

Response Dashboard::answer(const std::string& path, Parameters parameters,
                           bool posted) {
  // Before the token is put in any address.
  if (path == kRatingPath)
    return answer_rater(database_, {path, std::move(parameters)}, posted);
  const bool api = path.starts_with("/api/");
  Visit visit{
      database_, workspace_, reports_,
      Address(encoded_path(path), std::move(parameters)).with("token", token_)};
  const std::string route = take_subject(api ? path.substr(4) : path, visit);
  const auto failure = [&](int status, const char* title,
                           const std::exception& error) {
    if (api) return json_response({{"error", error.what()}}, status);
    return page_response(
        {.title = title,
         .sections = {{"error",
                       "",
                       {reports::Paragraph{error.what(), "warning"}}}},
         .live = status == 503},
        visit.here, path, status);
  };
  try {
    require_text(path);
    visit.here.require_text_values();
    if (posted) return add_named_rater(visit);
    if (api) return api_response(visit, route);
    if (route == "/sql" && visit.here["format"] == "csv")
      return query_file(visit);
    return page_response(page_for(visit, route), visit.here, path);
  } catch (const NotFound& error) {
    return failure(404, "Not found", error);
  } catch (const InputError& error) {
    return failure(400, "That cannot be shown", error);
  } catch (const DatabaseUnavailable& error) {
    return failure(503, "Waiting for the database", error);
  } catch (const std::exception& error) {
    return failure(500, "Something went wrong", error);
  }
}

}  // namespace ablate::dashboard

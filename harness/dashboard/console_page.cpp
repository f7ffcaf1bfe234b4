#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "harness/dashboard/pages.h"
#include "harness/results/console.h"
#include "reports/render/numbers.h"

namespace ablate::dashboard {
namespace {

constexpr size_t kRowsShown = 200;

ConsoleQuery console_query(const Address& here) {
  ConsoleQuery query{.sql = here["q"], .filter = here["filter"]};
  const auto column = std::clamp<std::int64_t>(here.number("sort").value_or(0),
                                               -INT_MAX, INT_MAX);
  query.sort = std::abs(column);
  query.descending = column < 0;
  return query;
}

reports::Table answer_table(const Visit& visit) {
  const Address& here = visit.here;
  ConsoleQuery query = console_query(here);
  query.skip = here.page() * kRowsShown;
  const ConsoleRows found = console_rows(visit.database, query, kRowsShown);
  reports::Table table{.id = "result"};
  for (size_t i = 0; i < found.columns.size(); ++i) {
    reports::Column& column = table.columns.emplace_back(found.columns[i]);
    column.detail = found.types[i];
    link_sorting(column, here.with("page", ""), "sort", std::to_string(i + 1),
                 "result");
  }
  for (const std::vector<Json>& values : found.rows) {
    std::vector<reports::Entry>& row = table.rows.emplace_back();
    for (size_t i = 0; i < values.size(); ++i) {
      row.push_back(value_entry(values[i]));
      if (values[i].is_number())
        table.columns[i].content = reports::Content::kNumber;
    }
  }
  const size_t last = query.skip + found.rows.size();
  if (query.skip > 0) {
    table.footer = found.rows.empty()
                       ? "Past the last row."
                       : fmt::format("Rows {}–{}.", query.skip + 1, last);
  } else if (found.more) {
    table.footer = fmt::format("The first {} rows. Export as CSV for up to {}.",
                               kRowsShown, kConsoleExportRows);
  } else {
    table.footer = count_of(last, "row") + ".";
  }
  table.pages = page_links(here, "page", last + (found.more ? 1 : 0),
                           kRowsShown, "result");
  return table;
}

reports::Section views_section(const Visit& visit) {
  const auto query = [&](const std::string& sql) {
    return visit.here.at("/sql").with("q", sql).text();
  };
  reports::Links samples;
  for (const auto& [title, sql] : sample_queries())
    samples.links.push_back({title, query(sql)});
  reports::Table table{
      .id = "views", .columns = {{"View"}, {"Columns"}}, .sortable = false};
  for (const Json& view : list_views(visit.database)) {
    table.rows.push_back({{.text = view["view"],
                           .detail = view["comment"],
                           .href = query(view["query"])},
                          {.text = view["columns"], .style = "prose code"}});
  }
  return {"views", "Where to start", {std::move(samples), std::move(table)}};
}

}  // namespace

Response console_file(const Visit& visit) {
  const bool csv = visit.here["format"] == "csv";
  return {console_export(visit.database, console_query(visit.here), csv),
          csv ? "text/csv; charset=utf-8" : "application/json", 200,
          csv ? "query.csv" : ""};
}

Page console_page(const Visit& visit) {
  const Address& here = visit.here;
  const std::string sql = here["q"];
  reports::Sections sections{
      {"console",
       "",
       {here.form("query", {{"editor", "q", "Query; Ctrl-Enter runs it", sql},
                            {.kind = "button", .label = "Run"},
                            {"button", "format", "Export as CSV", "csv"}})}}};
  if (!sql.empty()) {
    auto& blocks = sections.emplace_back("result").blocks;
    try {
      reports::Table table = answer_table(visit);
      blocks.emplace_back(here.form(
          "filter",
          {{"text", "filter", "Only rows with these words", here["filter"]},
           {.kind = "hidden", .name = "q", .value = sql},
           {.kind = "hidden", .name = "sort", .value = here["sort"]},
           {.kind = "button", .label = "Filter"},
           {"button", "format", "Export filtered and sorted", "csv"}}));
      blocks.emplace_back(std::move(table));
    } catch (const InputError& error) {
      blocks.emplace_back(reports::Paragraph{error.what(), "warning code"});
    }
  }
  sections.push_back(views_section(visit));
  return {.title = "SQL",
          .subtitle = fmt::format("Read-only, and stopped after {} seconds.",
                                  kConsoleSeconds),
          .sections = std::move(sections)};
}

}  // namespace ablate::dashboard

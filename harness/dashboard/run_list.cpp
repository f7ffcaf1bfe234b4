#include <algorithm>

#include "harness/dashboard/pages.h"
#include "reports/render/tables.h"
#include "reports/sections/report_json.h"

namespace ablate::dashboard {
namespace {

reports::Table run_table(const Visit& visit, const reports::Results& results,
                         const Json& found) {
  using reports::Content;
  reports::Table table{.id = "runs", .columns = {{"", Content::kCheckbox}}};
  const auto add_column = [&](const std::string& title, Content content,
                              const std::string& key) {
    table.columns.push_back({title, content});
    table.columns.back().descends_first =
        results.maximise && (key == "validation" || key == "test");
    link_sorting(table.columns.back(), visit.here.with("page", ""), "sort", key,
                 "controls");
  };
  add_column("Run", Content::kText, "run");
  for (const reports::Axis& axis : results.axes) {
    add_column(reports::axis_title(axis), Content::kText, "level." + axis.name);
  }
  const std::string metric = reports::metric_title(results, results.metric);
  add_column("Seed", Content::kNumber, "seed");
  add_column("Validation " + metric, Content::kNumber, "validation");
  add_column("Test " + metric, Content::kNumber, "test");
  add_column("State", Content::kText, "state");
  reports::name_apart(table, 2, results.axes.size());
  const bool noted = std::ranges::any_of(
      found["runs"], [](const Json& run) { return !run["note"].is_null(); });
  if (noted) table.columns.push_back({"Latest note"});

  const LevelIndex index(results.axes);
  for (const Json& run : found["runs"]) {
    const std::string id = display(run["run_id"]);
    std::vector<reports::Entry> row{
        {id}, {.text = id, .href = visit.here.run(run["run_id"]).text()}};
    for (size_t axis = 0; const int level : index(run["levels"])) {
      row.push_back(level_entry(results.axes[axis++], level));
    }
    row.insert(
        row.end(),
        {value_entry(run["seed"]), score_entry(run["validation"]),
         score_entry(run["test"]), state_entry(run["state"], run["error"])});
    if (noted) row.push_back(value_entry(run["note"]));
    table.rows.push_back(std::move(row));
  }
  table.footer = page_range(visit.here.page() * kPageRows, table.rows.size(),
                            found["total"]);
  table.pages =
      page_links(visit.here, "page", found["total"], kPageRows, "controls");
  return table;
}

reports::Section selection_bar(const Visit& visit) {
  std::vector<reports::Field> buttons{
      {.kind = "button", .label = "Compare the ticked runs"}};
  if (visit.is_owner()) {
    buttons.push_back({.kind = "button",
                       .label = "Change them…",
                       .action = visit.here.at("/actions").text()});
  }
  return {"selection",
          "",
          {visit.here.at("/compare").form("compare", std::move(buttons))}};
}

std::vector<std::string> state_names() {
  return {std::begin(kStates), std::end(kStates)};
}

}  // namespace

Json chosen_runs(const Visit& visit, const Outline& outline) {
  RunQuery query{
      .levels = stored_levels(outline.results,
                              level_filter(visit.here, outline.results)),
      .state = visit.here["state"],
      .seed = visit.here.number("seed"),
      .skip = visit.here.page() * kPageRows,
      .count = kPageRows};
  if (!query.state.empty() && std::ranges::count(kStates, query.state) == 0) {
    throw InputError("there is no state '" + query.state + "'; " +
                     suggest(query.state, state_names()));
  }
  if (const std::string sort = visit.here["sort"]; !sort.empty()) {
    query.descending = sort.starts_with('-');
    query.sort = sort.substr(query.descending ? 1 : 0);
  }
  Json found = list_runs(visit.database, outline, query);
  for (Json& run : found["runs"]) {
    visit.make_sendable(run, outline);
    run["note"] = visit.sendable(run["note"]);
  }
  return found;
}

reports::Sections run_list_sections(const Visit& visit,
                                    const Outline& outline) {
  const reports::Results& results = outline.results;
  std::vector<std::string> seeds;
  seeds.reserve(results.seeds.size());
  for (const std::int64_t seed : results.seeds)
    seeds.push_back(std::to_string(seed));
  std::vector<reports::Field> fields{
      choice(visit.here, "state", "State", state_names()),
      {.kind = "hidden", .name = "sort", .value = visit.here["sort"]}};
  // A seed that belongs to one run is no use as a filter.
  if (results.design.kind == reports::Design::Kind::kSeeds)
    fields.insert(fields.begin(), choice(visit.here, "seed", "Seed", seeds));
  reports::Sections sections{
      {"controls", "", {filter_form(visit.here, results, std::move(fields))}},
      {"runs"}};
  std::vector<reports::Block>& blocks = sections.back().blocks;
  const Json found = chosen_runs(visit, outline);
  if (found["total"] == 0) {
    blocks.emplace_back(
        reports::Paragraph{"No run matches these filters.", "empty"});
  } else {
    blocks.emplace_back(run_table(visit, results, found));
  }
  sections.push_back(selection_bar(visit));
  return sections;
}

}  // namespace ablate::dashboard

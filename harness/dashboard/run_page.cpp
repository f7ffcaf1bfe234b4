#include <fmt/format.h>

#include <set>

#include "harness/dashboard/pages.h"
#include "harness/system/host.h"
#include "reports/render/numbers.h"

namespace ablate::dashboard {
namespace {

using reports::Content;
using reports::Paragraph;
using reports::Section;
using reports::Table;

Section outcome_section(const Visit& visit, const Json& run) {
  const std::string state = run["state"];
  Section section{
      "outcome",
      "",
      {reports::ProgressBar{{{state, reports::state_words(state), 0, 100}}}}};
  // The bar has said that already.
  if (!run["error"].is_null() && run["error"] != "it was cancelled")
    section.blocks.emplace_back(Paragraph{run["error"], "warning"});

  if (visit.is_owner() && !run["accepted"].is_null())
    section.blocks.emplace_back(
        Paragraph{"Kept, although " + display(run["accepted"]) + ".", "note"});
  for (const Json& note : run["notes"])
    section.blocks.emplace_back(Paragraph{"Note: " + display(note), "note"});
  if (state == "running") {
    const Json jobs =
        visit.sendable(load_running_jobs(visit.database, visit.run()));
    if (!jobs.empty()) section.blocks.emplace_back(running_table(visit, jobs));
  }
  if (const Json& origin = run["jobs"][0]["imported_from"]; !origin.is_null())
    section.blocks.emplace_back(
        Paragraph{"Imported from " + display(origin) + ".", "quiet"});

  Table table{
      .id = "scores", .columns = {{"Task"}, {"Metric"}}, .sortable = false};
  std::map<std::string, size_t> places;
  for (const Json& score : run["scores"]) places.try_emplace(score["split"]);
  for (auto& [split, place] : places) {
    place = table.columns.size();
    table.columns.push_back({split, Content::kNumber});
  }
  // Those of one type of entity, such as f1:PER, come after the overall ones.
  std::map<std::tuple<std::string, bool, std::string>,
           std::vector<reports::Entry>>
      rows;
  for (const Json& score : run["scores"]) {
    const std::string metric = score["metric"];
    auto& row =
        rows[{score["task"], metric.find(':') != std::string::npos, metric}];
    if (row.empty()) row = {{score["task"]}, {metric}};
    row.resize(table.columns.size(), value_entry(nullptr));
    row[places[score["split"]]] = score_entry(score["value"]);
  }
  for (auto& [key, row] : rows) table.rows.push_back(std::move(row));
  for (const Json& job : run["jobs"]) {
    if (job["chosen_step"].is_null()) continue;
    table.footer +=
        fmt::format("Job {} was best on validation at step {}. ",
                    display(job["job_id"]), display(job["chosen_step"]));
  }
  if (!table.rows.empty()) section.blocks.emplace_back(std::move(table));
  return section;
}

Section attempt_section(const Json& run) {
  if (run["attempts"].empty()) {
    return {"attempts",
            "Attempts",
            {Paragraph{"No worker has started this run.", "empty"}}};
  }
  std::map<Json, std::string> kinds;
  for (const Json& job : run["jobs"]) kinds[job["job_id"]] = job["kind"];
  Table table{.id = "attempts",
              .columns = {{"Job"},
                          {"Attempt", Content::kNumber},
                          {"Host"},
                          {"Started"},
                          {"Time", Content::kNumber},
                          {"Memory", Content::kNumber},
                          {"State"}},
              .sortable = false};
  for (const Json& attempt : run["attempts"]) {
    table.rows.push_back(
        {{kinds[attempt["job_id"]] + " " + display(attempt["job_id"])},
         value_entry(attempt["attempt"]),
         value_entry(attempt["host"]),
         {time_text(attempt["started_at"])},
         {reports::duration_text(number_in(attempt["seconds"]))},
         {reports::bytes_text(number_in(attempt["peak_memory"]))},
         state_entry(
             attempt["state"],
             attempt[attempt["error"].is_null() ? "warning" : "error"])});
  }
  return {"attempts", "Attempts", {std::move(table)}};
}

reports::Sections log_sections(const Visit& visit) {
  reports::Sections sections;
  for (const LogEnd& log :
       load_log_ends(visit.database, visit.workspace, visit.run())) {
    Section& section = sections.emplace_back();
    section.id = fmt::format("log-{}", log.place);
    section.heading = "Log: " + log.title;
    section.rank = reports::Rank::kFolded;
    section.blocks.emplace_back(reports::Log{section.heading, log.text});
    if (log.whole) continue;
    section.blocks.emplace_back(Paragraph{
        fmt::format("This is its end. {} logs {} prints all that is kept.",
                    invocation(), visit.run()),
        "quiet"});
  }
  if (!sections.empty()) sections.back().rank = reports::Rank::kSubpart;
  return sections;
}

Section settings_section(const Json& run) {
  Table table{.id = "settings",
              .columns = {{"Setting"}, {"Value"}},
              .style = "labelled",
              .sortable = false};
  table.rows.push_back({{"seed"}, value_entry(run["seed"])});
  for (const auto& [name, value] : flat_settings(run["settings"])) {
    table.rows.push_back({{name}, value_entry(value)});
  }
  return {"settings", "Settings", {std::move(table)}};
}

Section example_section(const Visit& visit, const Json& run) {
  Section section{"examples", "Examples"};
  const Json found = chosen_examples(visit);
  if (found["total"] == 0 && visit.here["split"].empty() &&
      visit.here["task"].empty()) {
    section.blocks.emplace_back(
        Paragraph{"Examples appear once a run that reports them has succeeded.",
                  "empty"});
    return section;
  }
  std::vector<reports::Field> fields = example_fields(visit.here, run);
  fields.push_back({.kind = "button", .label = "Apply"});
  reports::Form form = visit.here.form("filter", std::move(fields));
  form.action += "#examples";
  section.blocks.emplace_back(std::move(form));
  for (const Json& example : found["examples"]) {
    std::string detail =
        display(example["split"]) + " · " + display(example["task"]);
    if (!example["counts"].empty())
      detail += " · " + counts_text(example["counts"]);
    reports::Card card{example["example"], detail};
    for (const auto& [key, label] :
         {std::pair("input", "Input"), std::pair("output", "Output"),
          std::pair("gold", "Gold")}) {
      if (example[key].is_null()) continue;
      card.panes.push_back(
          {label, example[key], key == std::string("input") ? key : ""});
    }
    section.blocks.emplace_back(std::move(card));
  }
  section.blocks.emplace_back(
      Paragraph{page_range(visit.here.page() * kPageExamples,
                           found["examples"].size(), found["total"]),
                "quiet"});
  section.blocks.emplace_back(reports::Links{page_links(
      visit.here, "page", found["total"], kPageExamples, "examples")});
  return section;
}

/// The ways from this run to a comparison.
Section comparing_section(const Visit& visit) {
  const Address compare = visit.here.at("/compare");
  std::vector<reports::Field> fields{
      {.kind = "hidden", .name = "run", .value = visit.subject},
      {.kind = "button", .label = "Add to the comparison"}};
  Section section{
      "comparing", "", {compare.form("compare", std::move(fields))}};
  if (!visit.is_owner()) return section;
  reports::Links versions;
  for (const Json& earlier : earlier_results(visit.database, visit.run())) {
    versions.links.push_back(
        {"Compare with version " + display(earlier["version"]),
         compare.with_all("run", {display(earlier["run_id"]), visit.subject})
             .text()});
  }
  if (!versions.links.empty()) section.blocks.emplace_back(std::move(versions));
  return section;
}

}  // namespace

std::vector<reports::Field> example_fields(const Address& here,
                                           const Json& run) {
  std::vector<reports::Field> fields;
  for (const auto& [name, label] :
       {std::pair("split", "Split"), std::pair("task", "Task")}) {
    std::set<std::string> values;
    for (const Json& score : run["scores"]) {
      if (score["task"] != "mean") values.insert(display(score[name]));
    }
    fields.push_back(choice(here, name, label, {values.begin(), values.end()}));
  }
  return fields;
}

Json chosen_examples(const Visit& visit) {
  return visit.sendable(list_examples(
      visit.database, visit.run(), visit.here["split"], visit.here["task"],
      visit.here.page() * kPageExamples, kPageExamples));
}

Page run_page(const Visit& visit) {
  const Json run = visit.load_run(visit.run());
  const std::string study = run["study"];
  const bool current = !run["superseded"];
  Page page{.title = "Run " + run_number(run),
            .subtitle = display(run["label"]),
            .tabs = {{"← " + study, visit.here.study(study, "runs").text()}},
            .sections = action_outcome(visit),
            .live = true};
  const auto add_part = [&](const char* title, reports::Sections sections) {
    page.tabs.push_back({title, "#" + sections.at(0).id});
    append(page.sections, std::move(sections));
  };
  page.sections.push_back(outcome_section(visit, run));
  Section controls = comparing_section(visit);
  if (visit.is_owner() && current) {
    Section actions = action_section(visit, Json::array({run}));
    std::ranges::move(controls.blocks, std::back_inserter(actions.blocks));
    controls = std::move(actions);
  }
  page.sections.push_back(std::move(controls));
  add_part("Curves", {run_curve_section(visit, {run})});
  if (visit.is_owner()) {
    if (current) add_part("Files", {run_file_section(visit)});
    add_part("Attempts and logs", {attempt_section(run)});
    append(page.sections, log_sections(visit));
    add_part("Usage", run_usage_sections(visit));
  }
  add_part("Settings", {settings_section(run)});
  if (current) add_part("Examples", {example_section(visit, run)});
  paginate(page.sections, visit.here);
  return page;
}

}  // namespace ablate::dashboard

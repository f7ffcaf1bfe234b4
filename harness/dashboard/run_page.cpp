#include <fmt/format.h>

#include <set>

#include "harness/dashboard/pages.h"
#include "reports/render/numbers.h"

namespace ablate::dashboard {
namespace {

using reports::Content;
using reports::Paragraph;
using reports::Section;
using reports::Table;

constexpr size_t kMostLogs = 20;

Section outcome_section(const Json& run) {
  const std::string state = run["state"];
  Section section{
      "outcome",
      "",
      {reports::ProgressBar{{{state, reports::state_words(state), 0, 100}}}}};
  if (!run["error"].is_null())
    section.blocks.emplace_back(Paragraph{run["error"], "warning"});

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
  const auto logs = load_log_ends(visit.database, visit.workspace, visit.run());
  for (size_t i = logs.size() - std::min(logs.size(), kMostLogs);
       i < logs.size(); ++i) {
    const auto& [title, text] = logs[i];
    if (text.empty()) continue;
    sections.push_back({fmt::format("log-{}", i),
                        "End of the log: " + title,
                        {reports::Code{text}},
                        reports::Rank::kFolded});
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
  std::vector<reports::Field> fields;
  for (const char* name : {"split", "task"}) {
    std::set<std::string> values;
    for (const Json& score : run["scores"]) {
      if (score["task"] != "mean") values.insert(display(score[name]));
    }
    fields.push_back(
        choice(visit.here, name, name, {values.begin(), values.end()}));
  }
  fields.push_back({.kind = "button", .label = "Apply"});
  reports::Form form = visit.here.form("filter", std::move(fields));
  form.action += "#examples";
  section.blocks.emplace_back(std::move(form));
  for (const Json& example : found["examples"]) {
    std::string detail =
        display(example["split"]) + " · " + display(example["task"]);
    for (const auto& [name, count] : example["counts"].items()) {
      detail += fmt::format(" · {} {}", name, display(count));
    }
    const auto text = [&](const char* key) {
      return example[key].is_null() ? "" : display(example[key]);
    };
    section.blocks.emplace_back(
        reports::Card{example["example"],
                      detail,
                      {{"Input", text("input"), "input"},
                       {"Output", text("output")},
                       {"Gold", text("gold")}}});
  }
  section.blocks.emplace_back(
      Paragraph{page_range(visit.here.page() * kPageExamples,
                           found["examples"].size(), found["total"]),
                "quiet"});
  section.blocks.emplace_back(reports::Links{page_links(
      visit.here, "page", found["total"], kPageExamples, "examples")});
  return section;
}

}  // namespace

Json chosen_examples(const Visit& visit) {
  return list_examples(visit.database, visit.run(), visit.here["split"],
                       visit.here["task"], visit.here.page() * kPageExamples,
                       kPageExamples);
}

Page run_page(const Visit& visit) {
  const Json run = load_run(visit.database, visit.run());
  const std::string study = run["study"];
  Page page{.title = "Run " + display(run["run_id"]),
            .subtitle = display(run["label"]),
            .tabs = {{"← " + study, visit.here.study(study, "runs").text()},
                     {"Curves", "#curves"},
                     {"Files", "#files"},
                     {"Attempts and logs", "#attempts"},
                     {"Usage", "#usage"},
                     {"Settings", "#settings"},
                     {"Examples", "#examples"}},
            .sections = {outcome_section(run), run_curve_section(visit, {run}),
                         run_file_section(visit), attempt_section(run)},
            .live = true};
  append(page.sections, log_sections(visit));
  append(page.sections, run_usage_sections(visit));
  append(page.sections, {settings_section(run), example_section(visit, run)});
  paginate(page.sections, visit.here);
  return page;
}

}  // namespace ablate::dashboard

#include <fmt/format.h>

#include <algorithm>

#include "harness/dashboard/pages.h"
#include "reports/render/numbers.h"

namespace ablate::dashboard {
namespace {

constexpr size_t kMostCompared = 48;

/// By name, each run's value; null where a run has none.
using ValuesByName = std::map<std::string, std::vector<Json>>;

reports::Table side_by_side(const std::string& id,
                            const std::vector<Json>& runs,
                            const ValuesByName& values,
                            reports::Entry (*entry_of)(const Json&)) {
  reports::Table table{.id = id, .columns = {{""}}, .sortable = false};
  for (const Json& run : runs)
    table.columns.push_back({"Run " + display(run["run_id"])});
  for (const auto& [name, of_runs] : values) {
    std::vector<reports::Entry>& row =
        table.rows.emplace_back(1, reports::Entry{name});
    for (const Json& value : of_runs) row.push_back(entry_of(value));
  }
  return table;
}

reports::Sections comparison_sections(const Visit& visit,
                                      const std::vector<Json>& runs) {
  ValuesByName settings;
  ValuesByName scores;
  reports::Table chosen{.id = "chosen",
                        .columns = {{"Run"}, {"Study"}, {"Cell"}, {"State"}},
                        .sortable = false};
  for (size_t i = 0; i < runs.size(); ++i) {
    const Json& run = runs[i];
    const auto set = [&](ValuesByName& values, const std::string& name,
                         const Json& value) {
      values.try_emplace(name, runs.size()).first->second[i] = value;
    };
    set(settings, "seed", run["seed"]);
    for (const auto& [name, value] : flat_settings(run["settings"]))
      set(settings, name, value);
    for (const Json& score : run["scores"]) {
      const std::string task =
          score["task"] == "main" ? "" : ", " + display(score["task"]);
      set(scores,
          display(score["split"]) + " " + display(score["metric"]) + task,
          score["value"]);
    }
    chosen.rows.push_back(
        {{.text = display(run["run_id"]),
          .href = visit.here.run(run["run_id"]).text()},
         {.text = run["study"],
          .href = visit.here.study(run["study"], "runs").text()},
         {display(run["label"])},
         state_entry(run["state"], run["error"])});
  }
  const size_t alike = std::erase_if(settings, [](const auto& setting) {
    return std::ranges::count(setting.second, setting.second[0]) ==
           std::ssize(setting.second);
  });
  reports::Table differing =
      side_by_side("differences", runs, settings, value_entry);
  differing.footer =
      count_of(alike, "setting") + " alike in every run, not shown.";
  reports::Sections sections{
      {"chosen", "", {std::move(chosen)}},
      {"differences", "Settings that differ", {std::move(differing)}}};
  if (!scores.empty()) {
    sections.push_back({"scores",
                        "Scores",
                        {side_by_side("scores", runs, scores, score_entry)}});
  }
  sections.push_back(run_curve_section(visit, runs));
  return sections;
}

}  // namespace

Page compare_page(const Visit& visit) {
  std::vector<std::string> ids = visit.here.all("run");
  std::erase(ids, "");
  if (ids.size() > kMostCompared) {
    throw InputError(
        fmt::format("at most {} runs can be compared at once", kMostCompared));
  }
  std::vector<Json> runs;
  std::vector<reports::Field> fields{
      {"text", "run", "Add a run of any study, by its number"},
      {.kind = "button", .label = "Add"}};
  for (const std::string& id : ids) {
    runs.push_back(load_run(visit.database, whole_number(id, "a run")));
    fields.push_back({.kind = "hidden", .name = "run", .value = id});
  }
  Page page{
      .title = "Compare runs",
      .subtitle =
          "Single runs differ by chance too; a study's answer allows for that.",
      .sections = {{"controls",
                    "",
                    {visit.here.form("add", std::move(fields))}}},
      .live = true};
  if (runs.size() < 2) {
    page.sections.push_back(
        {"none",
         "",
         {reports::Paragraph{"Choose at least two runs: tick them on a study's "
                             "Runs tab, or add "
                             "them here.",
                             "empty"}}});
    return page;
  }
  append(page.sections, comparison_sections(visit, runs));
  paginate(page.sections, visit.here);
  return page;
}

}  // namespace ablate::dashboard

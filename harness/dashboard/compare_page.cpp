#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>

#include "harness/dashboard/compare.h"
#include "reports/render/numbers.h"

namespace ablate::dashboard {
namespace {

constexpr size_t kMostCompared = 48;

/// The words of "12, #13" or "run 12".
std::vector<std::string> typed_numbers(const std::string& text) {
  std::vector<std::string> words;
  boost::split(words, text, boost::is_any_of(" \t,;#"));
  std::erase_if(words, [](const std::string& word) {
    return word.empty() || boost::iequals(word, "run");
  });
  return words;
}

/// Loads those that it can, and says why it leaves any out.
std::vector<Json> named_runs(const Visit& visit,
                             const std::vector<std::string>& words,
                             std::vector<std::string>& faults) {
  std::vector<Json> runs;
  for (const std::string& word : words) {
    if (faults.size() == kMostCompared) break;
    try {
      const Json id = whole_number(word, "a run");
      if (std::ranges::any_of(
              runs, [&](const Json& run) { return run["run_id"] == id; }))
        continue;
      if (runs.size() == kMostCompared) {
        faults.push_back(fmt::format("at most {} runs can be compared at once",
                                     kMostCompared));
        break;
      }
      runs.push_back(visit.load_run(id));
    } catch (const NotFound&) {
      faults.push_back("there is no run " + word);
    } catch (const EarlierVersion&) {
      faults.emplace_back("a read-only link opens no earlier version of a run");
    } catch (const Forbidden&) {
      faults.push_back("this link does not open run " + word);
    } catch (const InputError& error) {
      faults.emplace_back(error.what());
    }
  }
  return runs;
}

Address comparing(const Address& here, const std::vector<Json>& runs,
                  const Json& without = {}) {
  std::vector<std::string> ids;
  for (const Json& run : runs) {
    if (run["run_id"] != without) ids.push_back(display(run["run_id"]));
  }
  // Without either, the browser would put back the runs that it remembers.
  return here.with("add", "")
      .with_all("run", ids)
      .with("clear", ids.empty() ? "1" : "");
}

reports::Table chosen_table(const Comparison& comparison) {
  const Address& here = comparison.visit.here;
  reports::Table table{
      .id = "chosen",
      .columns = {{"Run"}, {"Study"}, {"Cell"}, {"State"}, {"Remove"}},
      .sortable = false};
  for (const Json& run : comparison.runs) {
    const std::string number = run_number(run);
    table.rows.push_back(
        {{.text = number, .href = here.run(run["run_id"]).text()},
         {.text = run["study"],
          .href = here.study(run["study"], "runs").text()},
         {.text = display(run["label"]), .style = "prose"},
         state_entry(run["state"], run["error"]),
         {.text = "Remove run " + number,
          .href = comparing(here, comparison.runs, run["run_id"]).text()}});
  }
  table.pages.push_back(
      {"Remove all", comparing(here.at("/compare"), {}).text()});
  return table;
}

reports::Sections value_sections(const Comparison& comparison) {
  ValuesByName settings;
  ValuesByName scores;
  for (size_t i = 0; const Json& run : comparison.runs) {
    const auto set = [&](ValuesByName& values, const std::string& name,
                         const Json& value) {
      values.try_emplace(name, comparison.runs.size()).first->second[i] = value;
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
    ++i;
  }
  std::string alike = count_of(erase_alike(settings), "setting") +
                      " alike in every run, not shown.";
  if (!comparison.visit.is_owner())
    alike += " Those that this link hides are not compared.";
  reports::Sections sections{{"differences", "Settings that differ"}};
  if (!settings.empty()) {
    sections[0].blocks.emplace_back(
        comparison.table("differences", "Setting", settings, value_entry));
  }
  sections[0].blocks.emplace_back(reports::Paragraph{alike, "quiet"});
  if (!scores.empty()) {
    sections.push_back(
        {"scores",
         "Scores",
         {comparison.table("scores", "Score", scores, score_entry)}});
  }
  return sections;
}

void choose_pair(Comparison& comparison) {
  const auto place_of = [&](const char* parameter, size_t otherwise) {
    for (size_t i = 0; i < comparison.runs.size(); ++i) {
      if (display(comparison.runs[i]["run_id"]) ==
          comparison.visit.here[parameter])
        return i;
    }
    return otherwise;
  };
  comparison.left = place_of("left", 0);
  comparison.right = place_of("right", comparison.left == 1 ? 0 : 1);
  if (comparison.right == comparison.left)
    comparison.right = comparison.left == 0 ? 1 : 0;
}

reports::Section pair_section(const Comparison& comparison) {
  const auto field = [&](const char* name, const char* label, size_t place) {
    reports::Field menu{"select", name, label,
                        display(comparison.runs[place]["run_id"])};
    for (const Json& run : comparison.runs) {
      const std::string id = display(run["run_id"]);
      menu.options.push_back(
          {id, run_number(run) + ": " +
                   reports::shortened(display(run["label"]), 80)});
    }
    return menu;
  };
  return {
      "pair",
      "Two at a time",
      {comparison.form("pair", {field("left", "First run", comparison.left),
                                field("right", "Second run", comparison.right),
                                {.kind = "button", .label = "Show these"}})}};
}

void add_differences(Page& page, Comparison& comparison) {
  choose_pair(comparison);
  const Visit& visit = comparison.visit;
  std::vector<Json> launches;
  append(page.sections, value_sections(comparison));
  if (visit.is_owner()) {
    launches = load_launches(visit.database, comparison.ids());
    append(page.sections, launch_sections(comparison, launches));
  }
  page.sections.push_back(run_curve_section(visit, comparison.runs));
  if (comparison.runs.size() > 2)
    page.sections.push_back(pair_section(comparison));
  if (visit.is_owner())
    page.sections.push_back(code_section(comparison, launches));
  page.sections.push_back(output_section(comparison));
  page.tabs = {{"Settings", "#differences"}, {"Curves", "#curves"}};
  if (visit.is_owner()) {
    page.tabs.insert(page.tabs.begin() + 1, {"Command", "#commands"});
    page.tabs.push_back({"Code", "#code"});
  }
  page.tabs.push_back({"Outputs", "#outputs"});
}

}  // namespace

std::vector<std::int64_t> Comparison::ids() const {
  std::vector<std::int64_t> ids;
  ids.reserve(runs.size());
  for (const Json& run : runs) ids.push_back(run["run_id"]);
  return ids;
}

reports::Form Comparison::form(const std::string& id,
                               std::vector<reports::Field> fields) const {
  for (const char* name : {"run", "left", "right"}) {
    if (std::ranges::count(fields, name, &reports::Field::name) > 0) continue;
    for (const std::string& value : visit.here.all(name))
      fields.push_back({.kind = "hidden", .name = name, .value = value});
  }
  reports::Form made = visit.here.form(id + "-form", std::move(fields));
  made.action += "#" + id;
  return made;
}

reports::Table Comparison::table(
    const std::string& id, const std::string& row_title,
    const ValuesByName& values, reports::Entry (*entry_of)(const Json&)) const {
  reports::Table made{.id = id, .columns = {{row_title}}, .sortable = false};
  for (size_t i = 0; i < runs.size(); ++i) made.columns.push_back({name(i)});
  for (const auto& [title, of_runs] : values) {
    std::vector<reports::Entry>& row =
        made.rows.emplace_back(1, reports::Entry{title});
    for (const Json& value : of_runs) row.push_back(entry_of(value));
  }
  return made;
}

size_t erase_alike(ValuesByName& values) {
  return std::erase_if(values, [](const auto& named) {
    return std::ranges::count(named.second, named.second[0]) ==
           std::ssize(named.second);
  });
}

Page compare_page(const Visit& visit) {
  std::vector<std::string> words = visit.here.all("run");
  std::erase(words, "");
  std::ranges::move(typed_numbers(visit.here["add"]),
                    std::back_inserter(words));
  std::vector<std::string> faults;
  std::vector<Json> runs = named_runs(visit, words, faults);
  Visit shown = visit;
  shown.here = comparing(visit.here, runs);
  Comparison comparison{shown, std::move(runs)};

  std::vector<reports::Field> fields{
      {"text", "add", "Add runs of any study, by their numbers",
       faults.empty() ? "" : visit.here["add"]},
      {.kind = "button", .label = "Add"}};
  for (const std::string& id : shown.here.all("run"))
    fields.push_back({.kind = "hidden", .name = "run", .value = id});
  reports::Section controls{
      "controls", "", {shown.here.form("add-run", std::move(fields))}};
  for (const std::string& fault : faults)
    controls.blocks.emplace_back(
        reports::Paragraph{"Not added: " + fault + ".", "warning"});
  Page page{
      .title = "Compare runs",
      .subtitle =
          "Single runs differ by chance too; a study's answer allows for that.",
      .sections = {std::move(controls)},
      .live = true};
  if (!comparison.runs.empty())
    page.sections.push_back({"chosen", "", {chosen_table(comparison)}});
  if (comparison.runs.size() < 2) {
    page.sections.push_back(
        {"none",
         "",
         {reports::Paragraph{"Choose at least two runs: tick them on a study's "
                             "Runs tab, or add them here.",
                             "empty"}}});
    return page;
  }
  add_differences(page, comparison);
  paginate(page.sections, shown.here);
  return page;
}

}  // namespace ablate::dashboard

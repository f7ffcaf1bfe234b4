// Cancel, retry, discard and note, for the owner.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "common/text.h"
#include "common/wording.h"
#include "harness/dashboard/pages.h"
#include "harness/queue/imported.h"
#include "harness/queue/status.h"
#include "harness/scheduler/run_actions.h"
#include "schema/states.h"

namespace ablate::dashboard {
namespace {

using StateSet = std::set<std::string>;

/// What the address acts on: a study, or some runs.
Address acting_on(const Visit& visit, const std::vector<std::string>& runs) {
  return visit.here.at("/actions")
      .with("study", runs.empty() ? visit.here["study"] : "")
      .with_all("run", runs);
}

/// It posts to `target`, with `text` if that has a label.
reports::Form action_form(const Address& target, const std::string& action,
                          const std::string& button,
                          const std::string& text_label = "") {
  std::vector<reports::Field> fields{
      {.kind = "hidden", .name = "do", .value = action}};
  if (!text_label.empty()) {
    fields.push_back({.kind = "text",
                      .name = "text",
                      .label = text_label,
                      .required = true});
  }
  fields.push_back({.kind = "button", .label = button});
  return target.post_form(action + "-form", std::move(fields));
}

void add_queue_forms(reports::Section& section, const Address& target,
                     const StateSet& states) {
  // A bare "Cancel" would read as a way out of the page.
  const std::string runs =
      target.all("run").size() == 1 ? " the run" : " the runs";
  if (std::ranges::any_of(states, is_pending))
    section.blocks.emplace_back(action_form(target, "cancel", "Cancel" + runs));
  if (std::ranges::any_of(states, [](const std::string& state) {
        return is_unresolved(state) && !is_pending(state);
      }))
    section.blocks.emplace_back(action_form(target, "retry", "Retry" + runs));
}

std::vector<std::int64_t> named_ids(const Address& here) {
  std::set<std::int64_t> ids;
  for (const std::string& word : here.all("run"))
    ids.insert(whole_number(word, "a run"));
  return {ids.begin(), ids.end()};
}

/// One for each study. Throws unless every run can be changed.
std::vector<Selection> named_selections(const Visit& visit) {
  const auto ids = named_ids(visit.here);
  if (ids.empty()) {
    if (visit.here["study"].empty()) throw InputError("no run is named");
    return {select_current_runs(visit.database, {visit.here["study"]})};
  }
  const Json runs = load_current_runs(visit.database, ids);
  if (runs.size() < ids.size()) {
    throw NotFound(
        "nothing was done, since a run is no longer in its study's grid");
  }
  std::map<std::int64_t, Selection> by_study;
  for (const Json& run : runs) {
    Selection& selection = by_study[run["study_id"]];
    selection.study.id = run["study_id"];
    selection.study.name = run["study"];
    selection.runs.push_back(run["run_id"]);
  }
  const auto selections = by_study | std::views::values;
  return {selections.begin(), selections.end()};
}

ActionReport act(const Visit& visit, const Selection& selection) {
  Database& database = visit.database;
  const std::string action = visit.here["do"];
  const std::string text(trimmed(visit.here["text"]));
  if (action == "cancel") return cancel_selection(database, selection);
  if (action == "retry")
    return retry_selection(database, visit.workspace, selection, false);
  if (action == "restore") return discard_selection(database, selection, {});
  if (action == "unnote") return note_selection(database, selection, "");
  if (action != "discard" && action != "note")
    throw InputError("there is no action '" + action + "'");
  if (text.empty()) {
    throw InputError(action == "note" ? "the note is empty"
                                      : "say why; reports give the reason");
  }
  return action == "note" ? note_selection(database, selection, text)
                          : discard_selection(database, selection, text);
}

reports::Sections study_actions(const Visit& visit) {
  const std::string study = visit.here["study"];
  const Outline outline = load_outline(visit.database, study);
  const Json states = run_states(visit.database, outline.id);
  StateSet present;
  for (const auto& [state, count] : states.items()) present.insert(state);
  reports::Section forms{"actions"};
  add_queue_forms(forms, acting_on(visit, {}), present);
  return {
      {"chosen",
       "",
       {progress_bar(states, ""),
        reports::Paragraph{
            "Cancel stops every run that has not ended. Retry queues those "
            "that failed or were cancelled, which go on from what they saved.",
            "quiet"}}},
      std::move(forms)};
}

reports::Sections ticked_actions(const Visit& visit) {
  const auto ids = named_ids(visit.here);
  const Json runs = load_current_runs(visit.database, ids);
  reports::Section chosen{"chosen"};
  if (runs.size() < ids.size()) {
    chosen.blocks.emplace_back(reports::Paragraph{
        fmt::format("Left out: {} that no study's current grid has.",
                    count_of(ids.size() - runs.size(), "run")),
        "note"});
  }
  if (runs.empty()) {
    chosen.blocks.emplace_back(
        reports::Paragraph{"Tick some runs on a study's Runs tab.", "empty"});
    return {std::move(chosen)};
  }
  reports::Table table{
      .id = "chosen",
      .columns = {{"Run"}, {"Study"}, {"Cell"}, {"State"}, {"Notes"}},
      .sortable = false};
  for (const Json& run : runs) {
    const auto notes = run["notes"].get<std::vector<std::string>>();
    table.rows.push_back(
        {{.text = display(run["run_id"]),
          .href = visit.here.run(run["run_id"]).text()},
         {.text = run["study"],
          .href = visit.here.study(run["study"], "runs").text()},
         {.text = display(run["label"]), .style = "prose"},
         state_entry(run["state"], run["error"]),
         {.text = fmt::format("{}", fmt::join(notes, "\n")),
          .style = "prose"}});
  }
  chosen.blocks.emplace_back(std::move(table));
  return {action_section(visit, runs), std::move(chosen)};
}

}  // namespace

reports::Section action_section(const Visit& visit, const Json& runs) {
  std::vector<std::string> ids;
  StateSet states;
  bool noted = false;
  for (const Json& run : runs) {
    ids.push_back(display(run["run_id"]));
    states.insert(display(run["state"]));
    noted = noted || !run["notes"].empty();
  }
  const Address target = acting_on(visit, ids);
  reports::Section section{"actions"};
  std::vector<reports::Block>& blocks = section.blocks;
  add_queue_forms(section, target, states);
  if (states != StateSet{"discarded"})
    blocks.emplace_back(
        action_form(target, "discard", "Discard", "Why to leave it out"));
  if (states.contains("discarded"))
    blocks.emplace_back(action_form(target, "restore", "Take back in"));
  blocks.emplace_back(action_form(target, "note", "Add the note", "A note"));
  if (noted)
    blocks.emplace_back(action_form(target, "unnote", "Remove the notes"));
  return section;
}

reports::Sections action_outcome(const Visit& visit) {
  const std::string said = visit.here["said"];
  if (said.empty() || !visit.is_owner()) return {};
  return {{"said", "", {reports::Paragraph{said, "note"}}}};
}

Page actions_page(const Visit& visit) {
  const std::string study = visit.here["study"];
  Page page{
      .title = study.empty() ? "Change runs" : "Change all runs of " + study,
      .sections = action_outcome(visit),
      .live = true};
  if (!study.empty())
    page.tabs = {{"← " + study, visit.here.study(study).text()}};
  append(page.sections,
         study.empty() ? ticked_actions(visit) : study_actions(visit));
  paginate(page.sections, visit.here);
  return page;
}

Response act_on_runs(const Visit& visit) {
  const std::vector<Selection> selections = named_selections(visit);
  if (visit.here["do"] == "retry") {
    for (const Selection& selection : selections)
      check_can_train(visit.database, selection.study);
  }
  std::vector<std::string> said;
  for (const Selection& selection : selections) {
    const ActionReport report = act(visit, selection);
    said.push_back(report.done);
    said.insert(said.end(), report.remarks.begin(), report.remarks.end());
    if (report.may_have_ended) visit.run_end_hook(selection.study.id);
  }
  const auto runs = visit.here.all("run");
  const Address next = runs.size() == 1 ? visit.here.run(selections[0].runs[0])
                                        : acting_on(visit, runs);
  return {
      .status = 303,
      .location =
          next.with("said", fmt::format("{}", fmt::join(said, " "))).text()};
}

}  // namespace ablate::dashboard

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ranges>

#include "common/http/http.h"
#include "harness/dashboard/pages.h"
#include "harness/system/host.h"
#include "reports/render/numbers.h"
#include "schema/states.h"

namespace ablate::dashboard {
namespace {

using reports::Content;
using reports::Paragraph;
using reports::Table;

reports::Entry step_entry(const Json& job) {
  reports::Entry entry = value_entry(job["step"]);
  if (!job["step"].is_null() && !job["total_steps"].is_null())
    entry.text += fmt::format(" of {:.0f}", job["total_steps"].get<double>());
  return entry;
}

reports::Entry latest_entry(const Json& values) {
  constexpr size_t kMostShown = 4;
  if (values.empty()) return value_entry(nullptr);
  std::vector<std::string> shown;
  for (const Json& latest : values | std::views::take(kMostShown)) {
    const auto value = number_in(latest["value"]);
    shown.push_back(
        reports::shortened(latest["metric"], 60) + " " +
        (value ? reports::significant(*value) : display(latest["value"])));
  }
  return {.text = fmt::format("{}", fmt::join(shown, " · ")), .style = "prose"};
}

/// Why the time left is unknown.
std::string why_no_estimate(const Json& progress) {
  return std::string(progress["overdue"]
                         ? "A job has already run longer than expected."
                         : "No job has finished, and it is not yet known how "
                           "far these have come.") +
         " A trainer that logs points and reports the fact total_steps is "
         "timed by its steps.";
}

Table worker_table(const Json& workers) {
  Table table{.id = "workers",
              .columns = {{"Worker"},
                          {"Jobs", Content::kNumber},
                          {"CPUs", Content::kNumber},
                          {"GPUs", Content::kNumber},
                          {"Memory", Content::kNumber}},
              .sortable = false};
  for (const Json& worker : workers) {
    table.rows.push_back(
        {{display(worker["host"]) + ", process " + display(worker["pid"])},
         value_entry(worker["jobs"]),
         value_entry(worker["cpus"]),
         value_entry(worker["gpus"]),
         {reports::bytes_text(number_in(worker["memory"]))}});
  }
  return table;
}

/// What keeps jobs from running, and who runs them.
void add_workers(const Json& progress, std::vector<reports::Block>& blocks) {
  for (const Json& lost : progress["lost"]) {
    blocks.emplace_back(
        Paragraph{fmt::format("{} lost on {}, and queued again: {}.",
                              count_of(lost["jobs"].get<std::int64_t>(), "job"),
                              display(lost["host"]), display(lost["error"])),
                  "warning"});
  }
  for (const Json& problem : progress["problems"])
    blocks.emplace_back(Paragraph{problem, "warning"});
  if (!progress["workers"].empty())
    blocks.emplace_back(worker_table(progress["workers"]));
}

}  // namespace

reports::ProgressBar progress_bar(const Json& states, std::string caption) {
  double total = 0;
  for (const Json& runs : states) total += runs.get<double>();
  reports::ProgressBar bar{.caption = std::move(caption)};
  double start = 0;
  for (const char* state : kStates) {
    if (!states.contains(state)) continue;
    const double width = 100 * states[state].get<double>() / total;
    bar.shares.push_back(
        {state, display(states[state]) + " " + reports::state_words(state),
         start, width});
    start += width;
  }
  return bar;
}

Table running_table(const Visit& visit, const Json& jobs) {
  const bool timed = jobs[0].contains("seconds_left");
  Table table{.id = "running",
              .columns = {{"Running"},
                          {"For", Content::kNumber},
                          {"Step", Content::kNumber},
                          {"Latest"}},
              .sortable = false};
  if (timed) table.columns.push_back({"Left", Content::kNumber});
  if (visit.is_owner()) table.columns.push_back({"Host"});
  for (const Json& job : jobs) {
    const auto silent = number_in(job["silent_seconds"]);
    std::vector<reports::Entry> row{
        // A job's label has its levels as they are stored.
        {.text = visit.is_owner() ? display(job["job"])
                                  : "Run " + display(job["run_id"]),
         .style = "prose",
         .detail = silent ? "Its worker has been silent for " +
                                reports::duration_text(silent) +
                                ", and may be dead."
                          : "",
         .href = visit.here.run(job["run_id"]).text()},
        {reports::duration_text(number_in(job["seconds"]))},
        step_entry(job),
        latest_entry(job["values"])};
    if (timed) {
      const auto left = number_in(job["seconds_left"]);
      row.push_back(
          {left ? reports::duration_text(std::max(1.0, *left)) : "unknown"});
    }
    if (visit.is_owner()) row.push_back({job["host"]});
    table.rows.push_back(std::move(row));
  }
  return table;
}

reports::Section progress_section(const Visit& visit, const Outline& outline) {
  const Json progress = load_progress(visit.database, outline.id);
  const Json& states = progress["states"];
  const Json running = visit.sendable(progress["running"]);
  const reports::Number left = number_in(progress["seconds_left"]);
  std::string caption = running.empty() ? "" : "time left unknown";
  if (left) caption = "about " + reports::duration_text(left) + " left";
  reports::Section section{"progress", "", {progress_bar(states, caption)}};
  std::vector<reports::Block>& blocks = section.blocks;
  if (progress.contains("budget"))
    blocks.emplace_back(Paragraph{progress["budget"], "quiet"});
  if (!running.empty()) {
    Table table = running_table(visit, running);
    if (!left) table.footer = why_no_estimate(progress);
    blocks.emplace_back(std::move(table));
  }
  if (visit.is_owner()) add_workers(progress, blocks);
  if (progress["in_slurm"] > 0) {
    blocks.emplace_back(
        Paragraph{count_of(progress["in_slurm"].get<std::int64_t>(), "job") +
                      " in Slurm.",
                  "quiet"});
  } else if (states.contains("queued") && progress["workers"].empty()) {
    blocks.emplace_back(Paragraph{
        "No worker is running." +
            (visit.is_owner()
                 ? fmt::format(" Start one with {} worker.", invocation())
                 : ""),
        "note"});
  }
  const bool unresolved = std::ranges::any_of(kStates, [&](const char* state) {
    return states.contains(state) && is_unresolved(state);
  });
  if (visit.is_owner() && unresolved && !outline.results.design.imported) {
    blocks.emplace_back(reports::Links{
        {{"Cancel or retry…",
          visit.here.at("/actions").with("study", visit.subject).text()}}});
  }
  return section;
}

Page studies_page(const Visit& visit) {
  Page page{.title = "Studies",
            .subtitle = visit.is_owner() ? visit.workspace.root().string() : "",
            .live = true};
  for (const Json& study : visit.list_studies()) {
    const std::string name = study["study"];
    page.sections.push_back(
        {"study-" + url_escape(name),
         name,
         {Paragraph{display(study["file"]) + " · last queued " +
                        time_text(study["queued_at"]),
                    "quiet"},
          progress_bar(study["states"], "")},
         reports::Rank::kTile,
         visit.here.study(name).text()});
  }
  if (page.sections.empty()) {
    page.sections.push_back(
        {"none",
         "",
         {Paragraph{fmt::format("No study has been run here. Start one with {} "
                                "run FILE, and it "
                                "will appear on this page.",
                                invocation()),
                    "empty"}}});
  }
  return page;
}

}  // namespace ablate::dashboard

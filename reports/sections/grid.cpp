#include <fmt/format.h>

#include <algorithm>

#include "reports/render/numbers.h"
#include "reports/sections/cell_table.h"
#include "reports/sections/design.h"
#include "reports/sections/heat_map.h"

namespace ablate::reports {
namespace {

constexpr size_t kLongestCause = 400;

Entry state_entry(const Cell& cell) {
  std::string detail = shortened(cell.trouble, kLongestCause);
  if (detail.empty() && !cell.selected && !cell.runs.empty())
    detail = "not chosen by tuning";
  return {.text = state_words(cell.state),
          .style = "state " + cell.state,
          .detail = detail};
}

Table full_grid(const Wording& words, const Addresses& addresses,
                std::vector<const Cell*> cells) {
  CellTable table(words.analysis(), std::move(cells));
  const auto score = [&](Number value) { return words.score(value); };
  table.add_scores(words);
  table.add_validation(words);
  const size_t first_task = table.columns();
  for (const std::string& task : words.analysis().tasks) {
    if (table.add_numbers(
            task_title(words.results(), task),
            [&](const Cell& cell) { return cell.task_score(task).mean; },
            score))
      table.sort_best_first(words.results(), words.results().metric);
  }
  const size_t tasks = table.columns() - first_task;
  table.add_flags();
  table.add_numbers(
      "Time", &Cell::seconds, duration_text,
      [](const Cell& cell) { return cell.emulated ? "emulated" : ""; });
  table.add_numbers("Memory", &Cell::peak_memory, bytes_text);
  table.add_numbers("Trainable", &Cell::trainable_parameters,
                    [](Number count) { return abbreviated(*count); });
  table.add({"State"}, [&](const Cell& cell) {
    Entry entry = state_entry(cell);
    if (!cell.runs.empty()) entry.href = addresses.runs(cell.levels);
    return entry;
  });
  Table made = table.take();
  name_apart(made, first_task, tasks, "{} (task)");
  return made;
}

/// Causes that differ only in their numbers are one.
void add_failures(const Report& report, const Levels& filter,
                  Sections& sections) {
  std::map<std::string, std::vector<const Run*>> by_cause;
  for (const Run& run : report.results().runs) {
    if (run.state == "succeeded" || is_left_out(run.state) ||
        is_pending(run.state) || !passes(run.levels, filter)) {
      continue;
    }
    by_cause[run.state + run.cause].push_back(&run);
  }
  if (by_cause.empty()) return;
  Table table{.id = "failures",
              .columns = {{"State"},
                          {"Runs", Content::kNumber},
                          {"All have"},
                          {"Cause"}},
              .sql = report.queries.failures};
  for (const auto& [cause, runs] : by_cause) {
    const Run& first = *runs.front();
    table.rows.push_back(
        {{.text = state_words(first.state), .style = "state " + first.state},
         {std::to_string(runs.size()), static_cast<double>(runs.size())},
         {.text = describe(report.results(), common_levels(runs)),
          .style = "prose"},
         {.text = shortened(first.error, 2000),
          .style = "prose",
          .detail = is_failure(first.state)
                        ? fmt::format("See ablate {} {}",
                                      report.results().design.imported ? "show"
                                                                       : "logs",
                                      first.id)
                        : ""}});
  }
  sections.push_back(
      {"failures", "Runs without a score", {std::move(table)}, Rank::kSubpart});
}

}  // namespace

Table brief_grid(const Analysis& analysis,
                 const std::vector<const Cell*>& cells, bool with_validation) {
  CellTable table(analysis, cells);
  table.add_scores(Wording(analysis));
  if (with_validation) table.add_validation(Wording(analysis));
  const auto note = [](const Cell& cell) {
    if (cell.trouble.empty())
      return Entry{cell.selected ? "" : "not chosen by tuning"};
    return Entry{shortened(cell.trouble, 48)};
  };
  if (std::ranges::any_of(
          cells, [&](auto* cell) { return !note(*cell).text.empty(); })) {
    table.add({"Note"}, note);
  }
  return table.take();
}

Sections grid_sections(const Report& report, const Addresses& addresses,
                       const Levels& filter) {
  const Wording words(report.analysis);
  std::vector<const Cell*> cells;
  for (const Cell& cell : report.analysis.cells) {
    if (passes(cell.levels, filter)) cells.push_back(&cell);
  }
  Sections sections(1, {"grid", "The grid"});
  std::vector<Block>& blocks = sections.front().blocks;
  if (cells.empty()) {
    blocks.emplace_back(Paragraph{"No cell has all of these levels.", "empty"});
    return sections;
  }
  blocks.emplace_back(Paragraph{
      words.score_title() +
          " as the mean ± SD over n seeds. A stronger shade is "
          "better, and the cell that validation recommends is marked.",
      "quiet"});
  const size_t ran = cells_with_runs(report.analysis);
  if (const size_t all = cells_in_grid(report.analysis); ran < all) {
    blocks.emplace_back(Paragraph{
        fmt::format(
            "The {} {} of {} cells.{}",
            report.results().design.imported ? "runs cover" : "budget covers",
            ran, all,
            report.analysis.unlisted.empty()
                ? ""
                : " The others are too many to show."),
        "quiet"});
  }
  blocks.emplace_back(heat_map(words, addresses, filter));
  Table table = full_grid(words, addresses, std::move(cells));
  table.sql = report.queries.cells;
  sections.push_back({"cells", "Every cell", {}, Rank::kSubpart});
  sections.back().blocks.emplace_back(std::move(table));
  add_failures(report, filter, sections);
  return sections;
}

}  // namespace ablate::reports

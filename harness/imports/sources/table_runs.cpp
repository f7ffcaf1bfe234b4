// A table with a row for each run.

#include <fmt/format.h>

#include <cmath>
#include <set>

#include "common/text.h"
#include "harness/imports/sources/mlflow.h"
#include "harness/imports/sources/sources.h"
#include "harness/imports/sources/table_columns.h"
#include "harness/imports/sources/values.h"
#include "schema/events.h"

namespace ablate::imports {
namespace {

void add_score_cell(const Row& row, const std::string& heading,
                    const Json& cell, const TableColumns& columns,
                    SourceRun& run) {
  if (cell == "None") return;
  const auto number = columns.numbers.number(cell);
  if (!number) {
    row.place.refuse(
        fmt::format("'{}' in the column '{}' is not a plain number; give one "
                    "run's score, such "
                    "as 0{}85, or leave the cell empty",
                    whole_characters(display(cell), 40), heading,
                    columns.numbers.has_decimal_comma() ? ',' : '.'));
  }
  run.logged[columns.by_heading.at(heading).name] = {{0, *number}};
}

void set_status(const Row& row, const std::string& heading, const Json& cell,
                SourceRun& run) {
  const auto status = status_of_word(display(cell));
  if (!status) {
    row.place.refuse(
        fmt::format("'{}' in the column '{}' is not finished, failed, killed "
                    "or running; if that "
                    "column is a setting, rename it",
                    whole_characters(display(cell), 40), heading));
  }
  run.status = *status;
}

Json setting_cell(const Row& row, const std::string& heading, const Json& cell,
                  const TableColumns& columns) {
  if (!cell.is_string()) return cell;
  auto text = cell.get<std::string>();
  if (text.starts_with('#') && (text.ends_with('!') || text == "#NAME?")) {
    row.place.refuse(fmt::format(
        "the column '{}' has a spreadsheet's error, {}; mend that cell",
        heading, whole_characters(text, 40)));
  }
  if (columns.numbers.has_decimal_comma()) {
    const auto number = columns.numbers.number(cell);
    return number ? number_to_json(*number) : cell;
  }
  if (columns.by_heading.at(heading).groups_thousands) std::erase(text, ',');
  return text;
}

/// `progress` gets the epoch or step that the row is about.
SourceRun run_of_row(const Row& row, const TableColumns& columns,
                     Json& progress) {
  using enum TableColumn::Role;
  SourceRun run;
  run.place = row.place.name;
  run.has_curves = false;
  double ended = 0;
  for (const auto& [heading, cell] : row.cells.items()) {
    if (cell.is_null()) continue;
    const auto& [role, name, groups_thousands] = columns.by_heading.at(heading);
    const auto number = columns.numbers.number(cell);
    switch (role) {
      case kSetting:
        add_setting(run.settings, name,
                    setting_cell(row, heading, cell, columns));
        break;
      case kScore:
        add_score_cell(row, heading, cell, columns, run);
        break;
      case kProgress:
        progress[name] = cell;
        [[fallthrough]];
      case kMeasure:
        if (number) run.logged[name] = {{0, *number}};
        break;
      case kTag:
        add_mlflow_tag(run, name, display(cell));
        break;
      case kId:
        run.id = display(cell);
        break;
      case kName:
        run.name = display(cell);
        break;
      case kStatus:
        set_status(row, heading, cell, run);
        break;
      case kStart:
        run.started = time_in_cell(cell);
        break;
      case kEnd:
        ended = time_in_cell(cell);
        break;
      case kDuration:
        run.seconds = duration_in_cell(cell);
        break;
      case kUnused:
        break;
    }
  }
  if (run.seconds == 0 && run.started > 0)
    run.seconds = std::max(0.0, ended - run.started);
  return run;
}

/// A spreadsheet's last row may sum up the others, even their seeds.
void check_last_row(const std::vector<SourceRun>& runs) {
  static const std::set<std::string> words = {
      "total", "totals", "grandtotal", "sum", "mean", "average", "avg"};
  if (runs.size() < 2 || !runs.back().id.empty()) return;
  for (const auto& setting :
       runs.back().settings.get_ref<const Json::object_t&>()) {
    const auto has_it = [&](const SourceRun& run) {
      return run.settings.value(setting.first, Json()) == setting.second;
    };
    if (!words.contains(letters_and_digits(display(setting.second))) ||
        std::ranges::count_if(runs, has_it) > 1)
      continue;
    FilePlace{runs.back().place}.refuse(
        fmt::format("the last row has '{}', so it seems to sum up the others; "
                    "remove it or, if it is a run, move it up",
                    display(setting.second)));
  }
}

/// In a table that people typed, these are most likely one level.
void check_spellings(const std::vector<SourceRun>& runs,
                     const ImportOptions& options) {
  std::map<std::pair<std::string, std::string>, const SourceRun*> first_with;
  for (const SourceRun& run : runs) {
    for (const auto& [name, value] : run.settings.items()) {
      if (!value.is_string() || !run.id.empty() ||
          std::ranges::count(options.ignore, name) > 0)
        continue;
      auto spelling = comparable(display(value));
      if (spelling.ends_with('.')) spelling.pop_back();
      const SourceRun& first =
          *first_with.try_emplace({name, spelling}, &run).first->second;
      if (first.settings[name] == value) continue;
      FilePlace{run.place}.refuse(fmt::format(
          "{} is '{}' here, but '{}' at {}; spell them alike, or more unlike "
          "if they differ",
          name, display(value), display(first.settings[name]), first.place));
    }
  }
}

}  // namespace

std::vector<SourceRun> read_table_runs(const std::filesystem::path& path,
                                       const ImportOptions& options) {
  const auto rows = read_flat_rows(path);
  const auto columns = interpret_columns(rows, options);
  std::vector<SourceRun> runs;
  std::map<std::string, std::pair<Json, const Row*>> first_rows;
  for (const Row& row : rows) {
    auto progress = Json::object();
    const SourceRun& run =
        runs.emplace_back(run_of_row(row, columns, progress));
    // A tracker's export has a row a run, whatever its columns.
    if (progress.empty() || run.started > 0 || run.seconds > 0) continue;
    const auto& [earlier, first] =
        first_rows
            .try_emplace(run.id + run.name + to_text(run.settings), progress,
                         &row)
            .first->second;
    if (earlier != progress) {
      row.place.refuse(fmt::format(
          "it differs from {0} in no setting but '{1}', so the table seems to "
          "have a row "
          "for each {1}. Keep one row of each run, or name '{1}' under --axes",
          first->place.name, progress.begin().key()));
    }
  }
  check_spellings(runs, options);
  check_last_row(runs);
  return runs;
}

}  // namespace ablate::imports

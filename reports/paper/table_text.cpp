#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string.hpp>

#include "common/csv.h"
#include "reports/paper/table.h"
#include "reports/render/writers.h"

namespace ablate::reports {
namespace {

std::string raised(const std::string& letters) {
  return letters.empty() ? "" : "<sup>" + letters + "</sup>";
}

std::string markdown_entry(const PaperEntry& entry) {
  std::string text = entry.best ? "**" + entry.mean + "**" : entry.mean;
  if (!entry.sd.empty()) text += " ± " + entry.sd;
  if (!entry.delta.empty()) text += " (" + entry.delta + ")";
  return text + (entry.significant ? "\\*" : "") + raised(entry.notes);
}

std::string one_heading(const std::vector<std::string>& headings) {
  return boost::replace_all_copy(fmt::format("{}", fmt::join(headings, " ")),
                                 "\u202F", " ");
}

Json csv_number(Number value) { return value ? Json(*value) : Json(); }

}  // namespace

std::string to_markdown(const PaperTable& table) {
  std::string text = markdown_line(table.caption) + "\n\n|";
  std::string rule = "|";
  for (const std::string& heading : table.corner) {
    text += " " + markdown_text(heading) + " |";
    rule += " --- |";
  }
  for (const auto& headings : table.columns) {
    text += " " + markdown_text(one_heading(headings)) + " |";
    rule += " --- |";
  }
  text += "\n" + rule + "\n";
  for (const PaperRow& row : table.rows) {
    text += "|";
    for (const std::string& title : row.titles) {
      text += " " + markdown_text(title) +
              (&title == &row.titles.back() ? raised(row.notes) : "") + " |";
    }
    for (const PaperEntry& entry : row.entries)
      text += " " + markdown_entry(entry) + " |";
    text += "\n";
  }
  text += "\n" + markdown_line(table.explained("± the standard deviation",
                                               "In parentheses"));
  for (const auto& [letter, note] : table.notes)
    text += " " + raised(letter) + markdown_text(note);
  return text + "\n";
}

std::string to_csv(const PaperTable& table) {
  std::vector<Json> cells(table.corner.begin(), table.corner.end());
  for (const auto& headings : table.columns) {
    const std::string heading =
        boost::erase_all_copy(one_heading(headings), " ↓");
    for (const char* field : {"mean", "sd", "n", "delta", "low", "high",
                              "p_adjusted", "significant", "best", "note"})
      cells.emplace_back(heading + ' ' + field);
  }
  std::string text = csv_row(cells);
  for (const PaperRow& row : table.rows) {
    cells.assign(row.titles.begin(), row.titles.end());
    for (const PaperEntry& entry : row.entries) {
      const Standing& own = entry.standing;
      const Estimate& estimate = own.contrast.estimate;
      cells.insert(
          cells.end(),
          {csv_number(own.mean), csv_number(own.mean ? own.sd : Number()),
           Json(own.runs), csv_number(estimate.delta), csv_number(estimate.low),
           csv_number(estimate.high), csv_number(own.contrast.p_adjusted),
           own.contrast.p_adjusted ? Json(entry.significant) : Json(),
           Json(entry.best),
           Json(fmt::format("{}", fmt::join(own.notes, " ")))});
    }
    text += csv_row(cells);
  }
  return text;
}

}  // namespace ablate::reports

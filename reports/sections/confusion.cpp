#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "reports/render/numbers.h"
#include "reports/sections/heat_map.h"
#include "reports/sections/sections.h"

namespace ablate::reports {
namespace {

constexpr size_t kMostMatrixClasses = 16;
constexpr size_t kMostListedMistakes = 20;

/// How many examples each class has, for those that are gold or predicted.
std::map<std::string, double> class_sizes(const Confusions& confusions) {
  std::map<std::string, double> sizes;
  for (const auto& [classes, examples] : confusions.examples) {
    sizes[classes.first] += examples;
    sizes.try_emplace(classes.second);
  }
  return sizes;
}

Entry examples_entry(double examples) {
  const bool is_whole = std::abs(examples - std::round(examples)) < 1e-6;
  return {fixed(examples, is_whole ? 0 : 1), examples};
}

Table confusion_matrix(const Confusions& confusions,
                       const std::map<std::string, double>& sizes) {
  Table table{.style = "heat", .sortable = false};
  table.columns.push_back({"Gold ↓ Predicted →"});
  for (const auto& [predicted, size] : sizes)
    table.columns.push_back({predicted, Content::kNumber});
  for (const auto& [gold, size] : sizes) {
    if (size == 0) continue;
    std::vector<Entry>& row = table.rows.emplace_back(1, Entry{gold});
    for (const auto& predicted : std::views::keys(sizes)) {
      const auto found = confusions.examples.find({gold, predicted});
      const double examples =
          found == confusions.examples.end() ? 0 : found->second;
      Entry& entry = row.emplace_back(examples_entry(examples));
      entry.style = heat_style(examples / size);
      entry.detail = percent_text(examples / size);
    }
  }
  return table;
}

Table commonest_mistakes(const Confusions& confusions,
                         const std::map<std::string, double>& sizes) {
  std::vector<std::pair<std::pair<std::string, std::string>, double>> mistakes;
  std::ranges::copy_if(
      confusions.examples, std::back_inserter(mistakes),
      [](const auto& one) { return one.first.first != one.first.second; });
  std::ranges::stable_sort(mistakes, std::greater(),
                           [](const auto& one) { return one.second; });
  Table table;
  table.columns.push_back({"Gold"});
  table.columns.push_back({"Predicted"});
  table.columns.push_back({"Examples", Content::kNumber});
  table.columns.push_back({"Of the gold class", Content::kNumber});
  for (const auto& [classes, examples] :
       mistakes | std::views::take(kMostListedMistakes)) {
    const double share = examples / sizes.at(classes.first);
    table.rows.push_back({Entry{classes.first}, Entry{classes.second},
                          examples_entry(examples),
                          Entry{percent_text(share), share}});
  }
  table.footer = fmt::format(
      "There are {} classes, so this lists the commonest {} of {} kinds of "
      "mistake.",
      sizes.size(), table.rows.size(), mistakes.size());
  return table;
}

}  // namespace

Sections confusion_sections(const Analysis& analysis,
                            const std::vector<Confusions>& confusions) {
  Sections sections;
  for (const Confusions& own : confusions) {
    const auto sizes = class_sizes(own);
    Table table = sizes.size() <= kMostMatrixClasses
                      ? confusion_matrix(own, sizes)
                      : commonest_mistakes(own, sizes);
    table.id = fmt::format("confusion-{}", sections.size() + 1);
    table.sql = own.sql;
    std::string heading = "Confusion matrix";
    if (!analysis.tasks.empty())
      heading += " on " + task_title(*analysis.results, own.task);
    const auto levels = describe(*analysis.results, own.cell->levels);
    if (!levels.empty()) heading += ": " + levels;
    Section& section = sections.emplace_back(table.id, heading);
    section.rank =
        own.cell == confusions.front().cell ? Rank::kSubpart : Rank::kFolded;
    section.blocks.emplace_back(Paragraph{
        fmt::format("Examples of the {} split in a run, on average, and their "
                    "share of the gold class.",
                    analysis.results->split),
        "quiet"});
    section.blocks.emplace_back(std::move(table));
  }
  return sections;
}

}  // namespace ablate::reports

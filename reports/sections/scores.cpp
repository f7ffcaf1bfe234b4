#include <cmath>

#include "reports/sections/cell_table.h"
#include "reports/sections/sections.h"
#include "schema/counts.h"

namespace ablate::reports {
namespace {

constexpr size_t kMostScoreColumns = 60;

/// The largest size that a metric has in any cell.
double largest_of(const CellScores& scores, const std::string& metric) {
  double largest = 0;
  for (const auto& [levels, means] : scores.means) {
    if (const auto own = means.find(metric); own != means.end())
      largest = std::max(largest, std::abs(own->second));
  }
  return largest;
}

bool is_in_points(const std::string& metric) {
  return is_share(metric) || metric.starts_with("dist_");
}

/// All of a column gets the decimals that give its largest four digits.
std::string plain_score(double value, double largest) {
  if (largest == 0 || largest >= 1e6) return significant(value);
  return fixed(
      value,
      std::max(0, 3 - static_cast<int>(std::floor(std::log10(largest)))));
}

Table score_table(const Analysis& analysis, const CellScores& scores,
                  const std::string& id,
                  const std::vector<std::string>& metrics) {
  std::vector<const Cell*> cells;
  for (const Group& group : analysis.groups) {
    std::ranges::copy_if(
        group.cells, std::back_inserter(cells),
        [&](const Cell* cell) { return scores.means.contains(cell->levels); });
  }
  CellTable table(analysis, std::move(cells), id);
  for (const auto& metric :
       std::span(metrics).first(std::min(metrics.size(), kMostScoreColumns))) {
    const size_t colon = metric.find(':');
    const double largest = largest_of(scores, metric);
    const bool added = table.add_numbers(
        colon == std::string::npos ||
                analysis.results->metric_labels.contains(metric)
            ? metric_title(*analysis.results, metric)
            : metric.substr(colon + 1),
        [&](const Cell& cell) {
          const auto& own = scores.means.at(cell.levels);
          return own.contains(metric) ? own.at(metric) : Number();
        },
        [&](Number value) {
          if (!is_in_points(metric)) return plain_score(*value, largest);
          // A command may report a share out of 100 already.
          return fixed(largest > 1 ? *value : 100 * *value, 1);
        });
    if (added) table.sort_best_first(*analysis.results, metric);
  }
  Table made = table.take();
  made.sql = scores.sql;
  if (metrics.size() > kMostScoreColumns)
    made.footer = "The other metrics are in ablate.scores.";
  return made;
}

/// A fraction such as 0.66 would be misread beside points such as 76.2, and
/// only its author knows whether it is a share. So it gets another table.
void add_overall_tables(const Analysis& analysis, const CellScores& scores,
                        std::vector<std::string> metrics, Section& section) {
  const bool points_first = !metrics.empty() && is_in_points(metrics.front());
  std::vector<std::string> others;
  if (std::ranges::any_of(metrics, [&](const std::string& metric) {
        return !is_in_points(metric) && largest_of(scores, metric) <= 1;
      })) {
    const auto rest = std::ranges::stable_partition(metrics, [&](auto& metric) {
      return is_in_points(metric) == points_first;
    });
    others.assign(rest.begin(), rest.end());
    metrics.erase(rest.begin(), rest.end());
  }
  const auto add = [&](const char* id, const std::vector<std::string>& names) {
    const auto shares = std::ranges::count_if(names, is_in_points);
    const char* scale =
        "Shares are in points out of 100, and the rest as reported:";
    if (shares == 0) scale = "As reported:";
    if (shares == std::ssize(names)) scale = "In points out of 100:";
    section.blocks.emplace_back(Paragraph{scale, "quiet"});
    section.blocks.emplace_back(score_table(analysis, scores, id, names));
  };
  if (!metrics.empty()) add("scores", metrics);
  if (!others.empty()) add("other-scores", others);
}

}  // namespace

Sections score_sections(const Analysis& analysis, const CellScores& scores) {
  const std::string& primary = analysis.results->metric;
  std::set<std::string> names;
  for (const auto& [levels, means] : scores.means) {
    for (const auto& [name, mean] : means) names.insert(name);
  }
  if (names.size() < 2) return {};
  std::vector<std::string> overall;
  std::map<std::string, std::vector<std::string>> by_type;
  for (const std::string& name : names) {
    const size_t colon = name.find(':');
    auto& list =
        colon == std::string::npos ? overall : by_type[name.substr(0, colon)];
    list.insert(name == primary ? list.begin() : list.end(), name);
  }
  Sections sections{
      {"scores",
       "Every metric",
       {Paragraph{"Means over the seeds on the " + analysis.results->split +
                      " split. The verdicts are on " +
                      metric_title(*analysis.results, primary) + " alone.",
                  "quiet"}}}};
  add_overall_tables(analysis, scores, std::move(overall), sections.front());
  const bool has_classes = !scores.confusions.empty();
  const bool has_tasks =
      std::ranges::any_of(analysis.results->runs,
                          [](const auto& run) { return run.tasks.size() > 1; });
  for (const auto& [metric, parts] : by_type) {
    const bool is_open = metric == primary || (has_classes && metric == "f1");
    const auto id = "scores-" + std::to_string(sections.size());
    Table table = score_table(analysis, scores, id, parts);
    if (has_tasks && table.footer.empty()) {
      table.footer =
          "Each is a mean over the tasks or test sets that have that score.";
    }
    sections.push_back({id,
                        metric_title(*analysis.results, metric) +
                            (has_classes ? " by class" : " by type"),
                        {std::move(table)},
                        is_open ? Rank::kSubpart : Rank::kFolded});
  }
  append(sections, confusion_sections(analysis, scores.confusions));
  return sections;
}

}  // namespace ablate::reports

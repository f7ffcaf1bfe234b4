#include "reports/paper/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/errors.h"
#include "reports/render/numbers.h"

namespace ablate::reports {
namespace {

/// A row's or a column's place along each of its dimensions.
using Position = std::vector<std::ptrdiff_t>;

bool reads_as_zero(const std::string& number) {
  return number.find_first_not_of("0.") == std::string::npos;
}

/// One for points, two for ratings, and otherwise three significant digits.
/// There are more if a significant difference would read as zero.
int decimals_for(const std::string& metric, const Standings& standings) {
  const Measure* measure = nullptr;
  std::vector<double> sizes;
  double finest = INFINITY;
  for (const Rivals& rivals : standings.rivals) {
    if (rivals.measure->metric != metric) continue;
    measure = rivals.measure;
    for (const System& system : rivals.systems) {
      const Standing& own = system.standing;
      if (own.mean.value_or(0) != 0) sizes.push_back(std::abs(*own.mean));
      if (own.contrast.decided())
        finest = std::min(finest, std::abs(*own.contrast.estimate.delta));
    }
  }
  if (measure == nullptr || sizes.empty()) return 1;
  if (measure->is_rating()) return 2;
  std::ranges::sort(sizes);
  const auto first_digit =
      static_cast<int>(std::floor(std::log10(sizes[sizes.size() / 2])));
  int decimals = measure->factor == 100 ? 1 : std::max(0, 2 - first_digit);
  const int most = decimals + 3;
  while (decimals < most &&
         reads_as_zero(fixed(finest * measure->factor, decimals)))
    ++decimals;
  return decimals;
}

class TableBuilder {
 public:
  TableBuilder(const Measures& measures, const Arrangement& arrangement,
               const Names& names, const PaperRequest& request)
      : measures_(measures),
        where_(arrangement.where),
        names_(names),
        request_(request),
        rows_(arrangement.rows),
        columns_(arrangement.columns) {
    std::set<std::string> splits;
    for (const Measure& measure : measures.all) {
      if (!measure.is_rating()) splits.insert(measure.results().split);
    }
    names_splits_ = splits.size() > 1;
    // What is the same throughout goes in the caption.
    const bool one_task = std::ranges::count_if(measures.tasks, [](auto& task) {
                            return !task.empty();
                          }) == 1;
    if (one_task) std::erase(columns_, Dimension{Dimension::Kind::kTask});
    if (measures.metrics.size() == 1 && columns_.size() > 1)
      std::erase(columns_, Dimension{Dimension::Kind::kMetric});
  }

  void add(const Rivals& rivals, int decimals) {
    const Measure& measure = *rivals.measure;
    const auto text = [&](double value) {
      return fixed(value * measure.factor, decimals);
    };
    const Number best = best_of(rivals);
    for (const System& system : rivals.systems) {
      if (!system.shown) continue;
      const Standing& own = system.standing;
      const Position row = position(rows_, measure, system, row_titles_, false);
      const Position column =
          position(columns_, measure, system, column_titles_, true);
      if (std::ranges::any_of(system.cells,
                              [](auto* cell) { return !cell->runs.empty(); })) {
        rows_run_.insert(row);
        columns_run_.insert(column);
      }
      PaperEntry& entry = entries_[{row, column}];
      entry.standing = own;
      if (!own.mean) continue;
      entry.mean = text(*own.mean);
      entry.best = best && text(*best) == entry.mean;
      entry.significant = own.contrast.decided();
      if (own.sd && shows("sd")) entry.sd = text(*own.sd);
      const Number delta = own.contrast.estimate.delta;
      if (!delta || !shows("delta")) continue;
      entry.delta = text(*delta);
      if (*delta > 0 && !reads_as_zero(entry.delta)) entry.delta.insert(0, "+");
    }
  }

  PaperTable finish() && {
    PaperTable table;
    for (const Dimension& dimension : rows_) {
      table.corner.push_back(
          dimension.kind == Dimension::Kind::kAxis ? names_.axis(dimension.axis)
          : dimension.kind == Dimension::Kind::kTask ? "Task"
                                                     : "Metric");
    }
    for (const Position& column : columns_run_)
      table.columns.push_back(column_titles_.at(column));
    for (const Position& place : rows_run_) {
      PaperRow& row = table.rows.emplace_back();
      row.titles = row_titles_.at(place);
      for (const Position& column : columns_run_) {
        PaperEntry& entry =
            row.entries.emplace_back(std::move(entries_[{place, column}]));
        if (entry.mean.empty()) entry.mean = kNoValue;
      }
    }
    if (table.rows.empty())
      throw InputError("no cell that ran has those levels; change --where");
    return table;
  }

 private:
  bool shows(const char* part) const {
    return request_.show.empty() || std::ranges::count(request_.show, part) > 0;
  }

  static Number best_of(const Rivals& rivals) {
    std::vector<double> means;
    for (const System& system : rivals.systems) {
      if (!system.shown || !system.standing.mean) continue;
      if (!system.standing.ranks) return std::nullopt;
      means.push_back(*system.standing.mean);
    }
    if (means.size() < 2 || !rivals.measure->goal) return std::nullopt;
    return rivals.measure->goal == Goal::kMax ? std::ranges::max(means)
                                              : std::ranges::min(means);
  }

  std::string metric_heading(const Measure& measure) const {
    std::string title = names_.metric(measure.metric);
    if (names_splits_ && !measure.is_rating())
      title += " (" + measure.results().split + ")";
    if (measure.goal == Goal::kMin) title += "\u202F↓";
    return title;
  }

  /// Also records its titles.
  Position position(const std::vector<Dimension>& dimensions,
                    const Measure& measure, const System& system,
                    std::map<Position, std::vector<std::string>>& titles,
                    bool is_column) const {
    const auto place_in = [](const auto& list, const auto& item) {
      return std::ranges::find(list, item) - list.begin();
    };
    Position found;
    std::vector<std::string> own;
    for (const auto& [kind, axis] : dimensions) {
      if (kind == Dimension::Kind::kTask) {
        found.push_back(place_in(measures_.tasks, measure.task));
        own.push_back(measure.is_rating() ? "Ratings"
                                          : names_.task(measure.task));
      } else if (kind == Dimension::Kind::kMetric) {
        found.push_back(place_in(measures_.metrics, measure.metric));
        own.push_back(metric_heading(measure));
      } else {
        const int level = system.levels[axis];
        found.push_back(where_.contains(axis) ? place_in(where_.at(axis), level)
                                              : level);
        own.push_back(is_column ? names_.level_alone(axis, level)
                                : names_.level(axis, level));
      }
    }
    titles.try_emplace(found, std::move(own));
    return found;
  }

  const Measures& measures_;
  const LevelChoices& where_;
  const Names& names_;
  const PaperRequest& request_;
  std::vector<Dimension> rows_;
  std::vector<Dimension> columns_;
  bool names_splits_ = false;
  std::map<Position, std::vector<std::string>> row_titles_;
  std::map<Position, std::vector<std::string>> column_titles_;
  // A row or a column is left out if none of its cells has a run.
  std::set<Position> rows_run_;
  std::set<Position> columns_run_;
  std::map<std::pair<Position, Position>, PaperEntry> entries_;
};

}  // namespace

PaperTable paper_table(const PaperSource& source, PaperRequest request,
                       Markup markup) {
  const Results& results = source.report.results();
  for (const std::string& part : request.show)
    require_one_of(part, {"mean", "sd", "delta"}, "part", "--show");
  const Arrangement arrangement = arrangement_of(results, request);
  if (request.metrics.empty() && asks_for_metrics(results, request))
    request.metrics = overall_metrics(source);
  if (request.tasks.empty() && source.names.tasks.size() > 1) {
    request.tasks = source.names.tasks;
    if (request.metrics.size() <= 1 &&
        std::ranges::any_of(
            results.runs, [](const Run& run) { return run.tasks.size() > 1; }))
      request.tasks.emplace_back(kMeanTask);
  }
  const Measures measures = load_measures(source, request);
  const Standings standings = standings_of(measures, arrangement);
  const Names names(source.report, markup);
  std::map<std::string, int> decimals;
  for (const std::string& metric : measures.metrics) {
    decimals[metric] =
        request.decimals.value_or(decimals_for(metric, standings));
  }
  TableBuilder builder(measures, arrangement, names, request);
  for (const Rivals& rivals : standings.rivals)
    builder.add(rivals, decimals[rivals.measure->metric]);
  PaperTable table = std::move(builder).finish();
  explain(results, measures, arrangement, standings, names, table);
  add_notes(table);
  if (!request.caption.empty()) {
    table.explanation.insert(0, table.caption + ' ');
    table.caption = as_valid_text(request.caption);
  }
  return table;
}

}  // namespace ablate::reports

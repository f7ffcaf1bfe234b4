#include "reports/paper/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/errors.h"
#include "reports/render/latex.h"
#include "reports/render/numbers.h"

namespace ablate::reports {
namespace {

/// A row's or a column's place along each of its dimensions.
using Position = std::vector<std::ptrdiff_t>;

bool reads_as_zero(const std::string& number) {
  return number.find_first_not_of("0.") == std::string::npos;
}

/// Whether they differ by more than rounding error.
bool differ(double one, double other) {
  return std::abs(one - other) > 1e-9 * std::abs(one);
}

bool shows(const PaperRequest& request, const char* part) {
  return request.show.empty() || std::ranges::count(request.show, part) > 0;
}

Number best_of(const Rivals& rivals) {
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

/// One for points, two for ratings, and otherwise three significant digits.
int usual_decimals(const Rivals& rivals) {
  std::vector<double> sizes;
  for (const System& system : rivals.systems) {
    if (const double mean = system.standing.mean.value_or(0); mean != 0)
      sizes.push_back(std::abs(mean));
  }
  if (rivals.measure->is_rating()) return 2;
  if (rivals.measure->factor == 100) return 1;
  if (sizes.empty()) return 0;
  std::ranges::sort(sizes);
  return std::max(
      0, 2 - static_cast<int>(std::floor(std::log10(sizes[sizes.size() / 2]))));
}

/// There are up to three more if an SD or a significant difference would read
/// as zero, or another mean as the best.
int decimals_for(const Rivals& rivals, bool with_sd) {
  int decimals = usual_decimals(rivals);
  const Number best = best_of(rivals);
  const auto text = [&](double value) {
    return fixed(value * rivals.measure->factor, decimals);
  };
  const auto misleads = [&](const System& system) {
    const Standing& own = system.standing;
    if (!own.mean) return false;
    const double mean = *own.mean;
    const double sd = with_sd ? own.sd.value_or(0) : 0;
    return (differ(mean, mean + sd) && reads_as_zero(text(sd))) ||
           (own.contrast.decided() &&
            reads_as_zero(text(std::abs(*own.contrast.estimate.delta)))) ||
           (best && differ(*best, mean) && text(*best) == text(mean));
  };
  const int most = decimals + 3;
  while (decimals < most && std::ranges::any_of(rivals.systems, misleads))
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
      entry.best = best && !differ(*best, *own.mean);
      entry.significant = own.contrast.decided();
      if (own.sd && shows(request_, "sd")) entry.sd = text(*own.sd);
      const Number delta = own.contrast.estimate.delta;
      if (!delta || !shows(request_, "delta")) continue;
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
        const int level = system.place[axis];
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
  const Names names(source.report, markup);
  const Standings standings = standings_of(measures, arrangement, names);
  // A metric has as many as any of its columns needs.
  std::map<std::string, int> decimals;
  for (const Rivals& rivals : standings.rivals) {
    int& own = decimals[rivals.measure->metric];
    own = request.decimals.value_or(
        std::max(own, decimals_for(rivals, shows(request, "sd"))));
  }
  TableBuilder builder(measures, arrangement, names, request);
  for (const Rivals& rivals : standings.rivals)
    builder.add(rivals, decimals[rivals.measure->metric]);
  PaperTable table = std::move(builder).finish();
  explain(results, measures, arrangement, standings, names, table);
  add_notes(table);
  const std::string caption =
      markup == Markup::kLatex && !request.caption_latex.empty()
          ? raw_latex(as_valid_text(request.caption_latex))
          : as_valid_text(request.caption);
  if (!caption.empty()) {
    table.explanation.insert(0, table.caption + ' ');
    table.caption = caption;
  }
  return table;
}

}  // namespace ablate::reports

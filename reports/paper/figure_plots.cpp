#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/table.h"
#include "common/wording.h"
#include "reports/paper/figures.h"
#include "reports/render/scale.h"

namespace ablate::reports {
namespace {

struct Cost {
  std::string_view name;
  Number Cell::* member;
  /// Titles, each with its unit, from the smallest up.
  std::vector<std::pair<const char*, double>> units;
};

const std::vector<Cost>& costs() {
  static const std::vector<Cost> all{
      {"time",
       &Cell::seconds,
       {{"Seconds per run", 1},
        {"Minutes per run", 60},
        {"Hours per run", 3600}}},
      {"memory",
       &Cell::peak_memory,
       {{"Peak memory (MiB)", 1 << 20}, {"Peak memory (GiB)", 1 << 30}}},
      {"parameters",
       &Cell::trainable_parameters,
       {{"Trainable parameters", 1}}}};
  return all;
}

/// Whether logarithms would space these rising values more evenly.
bool is_geometric(const std::vector<FigureTick>& ticks) {
  if (ticks.front().value <= 0) return false;
  const auto narrowest = [&](double (*place)(double)) {
    double least = INFINITY;
    for (size_t i = 1; i < ticks.size(); ++i)
      least =
          std::min(least, place(ticks[i].value) - place(ticks[i - 1].value));
    return least / (place(ticks.back().value) - place(ticks.front().value));
  };
  return narrowest([](double value) { return std::log(value); }) >
         narrowest([](double value) { return value; });
}

/// Without a name, the first axis of numbers; a compared one if there is any.
size_t trend_axis(const Results& results, const std::string& name) {
  for (const Role role : {Role::kCompared, Role::kTuned}) {
    for (size_t axis = 0; axis < results.axes.size(); ++axis) {
      const Axis& own = results.axes[axis];
      if (own.role == role && !ordered_levels(own).empty() &&
          (name.empty() || axis == axis_named(results, name, "--axis")))
        return axis;
    }
  }
  throw InputError(fmt::format(
      "a trend needs an axis of {} to {} numbers that is not under 'by', and "
      "{}",
      Trend::kFewestLevels, Trend::kMostLevels,
      name.empty() ? "the study has none" : "'" + name + "' is not one"));
}

/// Each level of the axes that are made `by` ones gets a trend of its own.
Analysis analysed_apart(Results results, const LevelChoices& where,
                        std::optional<size_t> lines, size_t along) {
  for (size_t axis = 0; axis < results.axes.size(); ++axis) {
    if (axis != along && (axis == lines || where.contains(axis)))
      results.axes[axis].role = Role::kBy;
  }
  return analyse(std::move(results));
}

/// The candidates that tuning did not choose are behind no point, unless the
/// trend is along their axis.
std::vector<const Cell*> cells_behind(const Analysis& analysis,
                                      const Group& group, size_t axis,
                                      int level) {
  std::vector<const Cell*> cells;
  if (analysis.results->axes[axis].role == Role::kTuned) {
    for (const Cell& cell : analysis.cells) {
      if (passes(cell.levels, group.within)) cells.push_back(&cell);
    }
  } else {
    cells = group.all_cells;
  }
  std::erase_if(cells,
                [&](const Cell* cell) { return cell->levels[axis] != level; });
  return cells;
}

std::string failed_runs(size_t failed) {
  return failed == 0 ? ""
                     : fmt::format("{} failed, and the mean is of the others.",
                                   count_of(failed, "run"));
}

std::string scale_title(const std::string& title, const FigureAxis& axis) {
  return axis.logarithmic ? title + " (log scale)" : title;
}

/// Puts the marks in the largest unit that suits them.
void set_cost_axis(const Cost& cost, const Extent& extent, Figure& figure) {
  auto unit = cost.units.front();
  for (const auto& larger : cost.units) {
    if (extent.high >= 3 * larger.second) unit = larger;
  }
  for (FigureSeries& series : figure.series) {
    for (FigureMark& mark : series.marks) mark.x /= unit.second;
  }
  figure.x.logarithmic = extent.low > 0 && extent.high > 20 * extent.low;
  figure.x.from_zero = true;
  figure.x.title = scale_title(unit.first, figure.x);
}

/// By their levels of the `by` axes and of `axis`.
std::map<Levels, std::vector<const Cell*>> cells_by_series(
    const Analysis& analysis, const LevelChoices& where,
    std::optional<size_t> axis) {
  std::map<Levels, std::vector<const Cell*>> by_series;
  for (const Group& group : analysis.groups) {
    for (const Cell* cell : group.cells) {
      if (!is_chosen(cell->levels, where)) continue;
      Levels key = group.within;
      if (axis) key[*axis] = cell->levels[*axis];
      by_series[key].push_back(cell);
    }
  }
  return by_series;
}

/// Why a cell has no marker, or one of fewer runs; empty if all is well.
std::string cost_note(const Cell& cell, Number amount) {
  if (cell.state == kNotRun) return "Not run.";
  if (cell.score.mean && !cell.selected)
    return "No marker, as validation has not chosen its tuned settings.";
  if (cell.score.mean && !amount) return "No marker, as its cost is unknown.";
  return lost_runs(std::vector{&cell});
}

/// Returns a sentence for the caption. Too many texts would hide each other.
std::string settle_marker_texts(const std::vector<std::string>& axes,
                                Figure& figure) {
  constexpr size_t kMostTexts = 30;
  std::vector<FigureMark*> named;
  for (FigureSeries& series : figure.series) {
    for (FigureMark& mark : series.marks) {
      if (!mark.text.empty()) named.push_back(&mark);
    }
  }
  if (named.empty()) return "";
  if (named.size() <= kMostTexts)
    return fmt::format("Beside it is its {}. ", listed(axes));
  for (FigureMark* mark : named) mark->text.clear();
  return fmt::format("Markers of one kind differ in {}. ", listed(axes));
}

std::vector<FigureMark> curve_marks(const Curve& curve) {
  std::vector<FigureMark> marks;
  marks.reserve(curve.points.size());
  for (const CurvePoint& point : curve.points) {
    marks.push_back({static_cast<double>(point.step), point.mean,
                     point.seed_low, point.seed_high});
  }
  return marks;
}

}  // namespace

bool FigureMaker::is_wanted(size_t axis, int level) const {
  return !where_.contains(axis) ||
         std::ranges::count(where_.at(axis), level) > 0;
}

FigureSeries FigureMaker::trend_line(const Analysis& analysis,
                                     const Trend& trend, double factor,
                                     const std::string& name) {
  const Results& results = *analysis.results;
  const Axis& axis = results.axes[trend.axis];
  const Group& group = analysis.groups[trend.group];
  FigureSeries series;
  std::vector<System> systems;
  std::vector<std::string> notes;
  bool after_gap = false;
  for (const int level : ordered_levels(axis)) {
    System& system = systems.emplace_back();
    system.levels = group.within;
    system.levels[trend.axis] = level;
    system.cells = cells_behind(analysis, group, trend.axis, level);
    if (!is_wanted(trend.axis, level)) continue;
    if (const std::string lost = lost_runs(system.cells); !lost.empty()) {
      notes.push_back(fmt::format("At {}, {}",
                                  names_.level_alone(trend.axis, level), lost));
    }
    const auto point =
        std::ranges::find(trend.points, level, &TrendPoint::level);
    if (point == trend.points.end() || !point->mean.delta) {
      after_gap = true;
      continue;
    }
    const double mean = *point->mean.delta;
    series.marks.push_back({.x = axis.levels[level].get<double>(),
                            .y = mean * factor,
                            .low = point->mean.low.value_or(mean) * factor,
                            .high = point->mean.high.value_or(mean) * factor,
                            .after_gap = std::exchange(after_gap, false)});
  }
  if (axis.role == Role::kCompared) {
    const Bootstrap bootstrap(results);
    std::string left_out = add_means(
        results, Estimator(results, group, bootstrap), names_, systems);
    if (!left_out.empty()) notes.push_back(std::move(left_out));
  }
  series.name = noted(name, fmt::format("{}", fmt::join(notes, " ")));
  return series;
}

Figure FigureMaker::trend() {
  const size_t along = trend_axis(results_, request_.axis);
  const Axis& axis = results_.axes[along];
  std::vector<size_t> shown{along};
  std::optional<size_t> lines;
  if (!request_.lines.empty()) {
    shown.push_back(*(lines = axis_named(results_, request_.lines, "--lines")));
    if (lines == along || results_.axes[*lines].role == Role::kTuned)
      throw InputError("--lines needs another axis, and one that is not tuned");
  }
  const Arrangement arrangement = showing(shown);
  const Measures measures = one_metric();
  Figure figure;
  figure.kind = Figure::Kind::kLines;
  for (const Measure& measure : measures.all) {
    const Analysis apart =
        analysed_apart(measure.results(), where_, lines, along);
    for (size_t group = 0; group < apart.groups.size(); ++group) {
      const Levels& within = apart.groups[group].within;
      if (!is_chosen(within, where_)) continue;
      const std::string name =
          with_task(series_name(within, lines), measures, measure);
      const auto found = std::ranges::find_if(apart.trends, [&](auto& own) {
        return own.axis == along && own.group == group;
      });
      if (found != apart.trends.end()) {
        figure.series.push_back(
            trend_line(apart, *found, measure.factor, name));
      } else if (!name.empty()) {
        noted("", fmt::format("{} has no line, which needs {} levels of {}.",
                              name, Trend::kFewestLevels, names_.axis(along)));
      }
    }
  }
  for (const int level : ordered_levels(axis)) {
    if (!is_wanted(along, level)) continue;
    figure.x.ticks.push_back(
        {axis.levels[level].get<double>(), names_.level(along, level)});
  }
  figure.x.logarithmic =
      figure.x.ticks.size() > 2 && is_geometric(figure.x.ticks);
  figure.x.title = scale_title(names_.axis(along), figure.x);
  figure.y.title = measures_title(measures, names_);
  const std::string caption = fmt::format(
      "{} against {}: means with their 95% intervals, which may overlap though "
      "two levels differ. {}{}",
      figure.y.title, names_.axis(along),
      axis.role == Role::kTuned ? "These are all the candidates, and not only "
                                  "those that were chosen. "
                                : "",
      unseen_axes(results_, arrangement, names_));
  return finished(std::move(figure), caption);
}

FigureSeries FigureMaker::cost_markers(const std::vector<const Cell*>& cells,
                                       Number Cell::* cost, double factor,
                                       const std::vector<size_t>& others,
                                       const std::string& name) {
  FigureSeries series{name};
  for (const Cell* cell : cells) {
    std::vector<std::string> levels;
    std::string setting = name;
    for (const size_t axis : others) {
      const int level = cell->levels[axis];
      if (level == kNoLevel) continue;
      levels.push_back(names_.level(axis, level));
      setting +=
          (setting.empty() ? "" : ", ") + names_.level_alone(axis, level);
    }
    const std::string note = cost_note(*cell, cell->*cost);
    noted(setting, note);
    if (!note.empty() && !name.empty()) series.name = name + "†";
    if (!cell->selected || !(cell->*cost) || !cell->score.mean) continue;
    const double mean = *cell->score.mean * factor;
    const double sd = cell->score.sd.value_or(0) * factor;
    series.marks.push_back(
        {.x = *(cell->*cost),
         .y = mean,
         .low = mean - sd,
         .high = mean + sd,
         .text = fmt::format("{}", fmt::join(levels, ", "))});
  }
  return series;
}

Figure FigureMaker::cost() {
  const Cost& cost = request_.cost.empty()
                         ? costs().front()
                         : entry_named(costs(), request_.cost, "cost");
  const auto axis = axis_or_first_compared();
  const Measures measures = one_metric();
  std::vector<size_t> shown;
  std::vector<size_t> others;
  std::vector<std::string> other_names;
  for (size_t other = 0; other < results_.axes.size(); ++other) {
    if (results_.axes[other].role != Role::kCompared ||
        (where_.contains(other) && where_.at(other).size() == 1))
      continue;
    shown.push_back(other);
    if (other == axis) continue;
    others.push_back(other);
    other_names.push_back(names_.axis(other));
  }
  Figure figure;
  Extent extent;
  for (const Measure& measure : measures.all) {
    for (const auto& [levels, cells] :
         cells_by_series(measure.analysis, where_, axis)) {
      std::string name = series_name(levels, axis);
      if (axis && levels[*axis] == kNoLevel)
        name +=
            (name.empty() ? "" : ", ") + names_.level_alone(*axis, kNoLevel);
      figure.series.push_back(cost_markers(cells, cost.member, measure.factor,
                                           others,
                                           with_task(name, measures, measure)));
      for (const FigureMark& mark : figure.series.back().marks)
        extent.add(mark.x);
    }
  }
  if (extent.empty()) {
    throw InputError(fmt::format(
        "no run with a score has a record of its {}; --cost takes time, memory "
        "or parameters",
        cost.name));
  }
  set_cost_axis(cost, extent, figure);
  figure.y.title = measures_title(measures, names_);
  const std::string caption = fmt::format(
      "{} against {}. Each marker is the mean of one setting's runs, and its "
      "bar reaches one standard deviation each way. {}{}",
      figure.y.title, cost.name, settle_marker_texts(other_names, figure),
      unseen_axes(results_, showing(shown), names_));
  return finished(std::move(figure), caption);
}

Figure FigureMaker::curves() {
  constexpr size_t kMostPoints = 200;
  const auto axis = axis_or_first_compared();
  const Arrangement arrangement =
      showing(axis ? std::vector{*axis} : std::vector<size_t>());
  Levels filter(results_.axes.size(), kNoLevel);
  for (const auto& [own, levels] : where_) {
    if (levels.size() == 1) filter[own] = levels.front();
  }
  const LoggedCurves logged = source_.curves(axis, filter);
  Figure figure;
  figure.kind = Figure::Kind::kCurves;
  CurveChart all;
  bool some_ended = false;
  for (const CurveChart& chart : logged.charts) {
    noted("", chart.note.empty() || logged.charts.size() == 1
                  ? chart.note
                  : "Some runs are left out, as in the report's curves.");
    for (size_t level = 0; level < chart.curves.size(); ++level) {
      Levels levels = chart.within_levels;
      levels.resize(results_.axes.size(), kNoLevel);
      if (axis) levels[*axis] = static_cast<int>(level);
      if (!is_chosen(levels, where_) || chart.curves[level].empty()) continue;
      const Curve& curve =
          all.curves.emplace_back(coarsened(chart.curves[level], kMostPoints));
      std::string name = series_name(levels, axis);
      if (!chart.task.empty())
        name += (name.empty() ? "" : ", ") + names_.task(chart.task);
      FigureSeries& series = figure.series.emplace_back();
      series.name = noted(name, failed_runs(curve.failed_runs));
      series.marks = curve_marks(curve);
      some_ended |=
          !curve.points.empty() && curve.points.back().runs < curve.runs;
    }
  }
  const ValueRange range = value_range(all);
  figure.y.range = {range.low, range.high};
  figure.y.logarithmic = range.logarithmic;
  const std::string title = (logged.on_validation ? "Validation " : "") +
                            names_.metric(logged.metric);
  figure.y.title = scale_title(title, figure.y);
  figure.x.title = "Step";
  figure.x.whole = true;
  return finished(
      std::move(figure),
      fmt::format(
          "{} by step. A line is the mean of the runs that finished, "
          "and its band the range of their seeds. {}{}{}",
          title,
          some_ended ? "A run that has ended counts with its last value. " : "",
          std::isfinite(range.limit)
              ? "Values far outside the rest are cut off. "
              : "",
          unseen_axes(results_, arrangement, names_)));
}

}  // namespace ablate::reports

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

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
  const auto is_wanted = [&](int level) {
    return !where_.contains(along) ||
           std::ranges::count(where_.at(along), level) > 0;
  };
  const Measures measures = one_metric();
  Figure figure;
  figure.kind = Figure::Kind::kLines;
  for (const Measure& measure : measures.all) {
    const Analysis apart =
        analysed_apart(measure.results(), where_, lines, along);
    for (const Trend& found : apart.trends) {
      const Levels& within = apart.groups[found.group].within;
      if (found.axis != along || !is_chosen(within, where_)) continue;
      FigureSeries& series = figure.series.emplace_back();
      size_t failed = 0;
      for (const auto& [level, mean, failures] : found.points) {
        if (!is_wanted(level)) continue;
        failed += failures.failed;
        if (!mean.delta) continue;
        series.marks.push_back(
            {axis.levels[level].get<double>(), *mean.delta * measure.factor,
             mean.low.value_or(*mean.delta) * measure.factor,
             mean.high.value_or(*mean.delta) * measure.factor});
      }
      series.name =
          noted(with_task(series_name(within, lines), measures, measure),
                failed_runs(failed));
    }
  }
  for (const int level : ordered_levels(axis)) {
    if (!is_wanted(level)) continue;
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

Figure FigureMaker::cost() {
  const Cost& cost = request_.cost.empty()
                         ? costs().front()
                         : entry_named(costs(), request_.cost, "cost");
  const auto axis = axis_or_first_compared();
  const Measures measures = one_metric();
  Figure figure;
  Extent extent;
  for (const Measure& measure : measures.all) {
    std::map<Levels, std::vector<const Cell*>> by_series;
    for (const Cell& cell : measure.analysis.cells) {
      if (!cell.selected || !is_chosen(cell.levels, where_)) continue;
      Levels key = keep_role(results_, cell.levels, Role::kBy);
      if (axis) key[*axis] = cell.levels[*axis];
      by_series[key].push_back(&cell);
    }
    for (const auto& [levels, cells] : by_series) {
      FigureSeries& series = figure.series.emplace_back();
      series.name =
          noted(with_task(series_name(levels, axis), measures, measure),
                lost_runs(cells));
      for (const Cell* cell : cells) {
        const Number amount = cell->*cost.member;
        if (!amount || !cell->score.mean) continue;
        const double mean = *cell->score.mean * measure.factor;
        const double sd = cell->score.sd.value_or(0) * measure.factor;
        series.marks.push_back({*amount, mean, mean - sd, mean + sd});
        extent.add(*amount);
      }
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
  std::vector<size_t> shown;
  for (size_t other = 0; other < results_.axes.size(); ++other) {
    if (results_.axes[other].role == Role::kCompared &&
        (!where_.contains(other) || where_.at(other).size() > 1))
      shown.push_back(other);
  }
  const std::string caption = fmt::format(
      "{} against {}. Each marker is the mean of one setting's runs, and its "
      "bar reaches one standard deviation each way. {}",
      figure.y.title, cost.name, unseen_axes(results_, showing(shown), names_));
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

#include "reports/render/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "reports/render/numbers.h"
#include "reports/render/scale.h"

namespace ablate::reports {
namespace {

// The plot's edges within the view box of templates/charts.html.
constexpr double kLeft = 52;
constexpr double kRight = 468;
constexpr double kTop = 12;
constexpr double kBottom = 240;

constexpr size_t kMostTooltips = 400;

/// Each series has a shape as well as a colour.
constexpr const char* kMarkers[] = {"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
                                    "m-3.5-3.5h7v7h-7z", "m0-5l5 9h-10z",
                                    "m0-5l5 5-5 5-5-5z"};

std::string series_style(size_t series) {
  return fmt::format("series{}", series % LevelCurves::kMostCurves);
}

/// Above the plot, for a value that cannot be drawn in it.
std::string cross_at(double position) {
  return fmt::format("M{} {}m-3-3l6 6m0-6l-6 6", position, kTop - 6);
}

std::string titled(const std::string& text, const Scale& scale) {
  return scale.logarithmic() ? text + " (log scale)" : text;
}

Chart chart_frame(const std::string& title, const std::string& x_title,
                  const std::vector<Tick>& x_ticks, const Scale& y) {
  Chart chart{.title = titled(title, y)};
  std::string grid;
  for (const auto& [position, text] : y.ticks()) {
    grid += fmt::format("M{} {}H{}", kLeft, position, kRight);
    chart.labels.push_back({kLeft - 8, position + 4, text, "end"});
  }
  std::string axis = fmt::format("M{} {}H{}", kLeft, kBottom, kRight);
  for (const auto& [position, text] : x_ticks) {
    axis += fmt::format("M{} {}v4", position, kBottom);
    chart.labels.push_back({position, kBottom + 18, text, "middle"});
  }
  chart.labels.push_back(
      {(kLeft + kRight) / 2, kBottom + 36, x_title, "middle"});
  chart.shapes = {{grid, "grid"}, {axis, "axis"}};
  return chart;
}

/// The points of a path along one measure of a curve.
std::string trace(const auto& points, double CurvePoint::* measure,
                  const Scale& x, const Scale& y) {
  std::string path;
  for (const CurvePoint& point : points) {
    path += fmt::format(" {} {}", x(static_cast<double>(point.step)),
                        y(point.*measure));
  }
  return path;
}

void draw_curve(const Curve& curve, const std::string& style, const Scale& x,
                const Scale& y, Chart& chart) {
  const auto area = [&](double CurvePoint::* low,
                        double CurvePoint::* high) -> std::string {
    const auto flat = [&](const CurvePoint& point) {
      return y(point.*low) == y(point.*high);
    };
    if (std::ranges::all_of(curve.points, flat)) return "";
    return "M" + trace(curve.points, high, x, y) +
           trace(curve.points | std::views::reverse, low, x, y) + "z";
  };
  const std::string line =
      curve.points.empty() ? ""
                           : "M" + trace(curve.points, &CurvePoint::mean, x, y);
  std::string crosses;
  for (const std::int64_t step : curve.non_finite_steps) {
    crosses += cross_at(x(static_cast<double>(step)));
  }
  const auto add = [&](const std::string& path, const char* kind,
                       const std::string& tooltip) {
    if (!path.empty()) chart.shapes.push_back({path, kind + style, tooltip});
  };
  add(area(&CurvePoint::lowest, &CurvePoint::highest), "extremes ", "");
  add(area(&CurvePoint::seed_low, &CurvePoint::seed_high), "band ",
      curve.label);
  if (curve.points.size() == 1) {
    add(line + kMarkers[0], "dot ", curve.label);
  } else {
    add(line, "line ", curve.label);
  }
  add(crosses, "cross ", "NaN or infinite");
}

/// Where the marks go, from 0 to 1, and the name of that spacing. It is the one
/// that keeps them further apart, and an even one if they would still crowd.
std::pair<std::vector<double>, const char*> spread(
    const std::vector<TrendMark>& marks) {
  std::pair<std::vector<double>, const char*> best;
  const auto count = static_cast<double>(marks.size());
  double widest = 0;
  const auto consider = [&](const char* name, double handicap, auto value_of) {
    const double first = value_of(0);
    const double range = value_of(marks.size() - 1) - first;
    std::vector<double> places{0};
    double gap = 1;
    for (size_t i = 1; i < marks.size(); ++i) {
      places.push_back((value_of(i) - first) / range);
      gap = std::min(gap, places[i] - places[i - 1]);
    }
    if (!std::isfinite(range) || range <= 0 || gap / handicap <= widest) return;
    widest = gap / handicap;
    best = {std::move(places), name};
  };
  consider("", 1, [&](size_t i) { return marks[i].x; });
  consider(" (log scale)", 1, [&](size_t i) { return std::log(marks[i].x); });
  consider(" (evenly spaced)", 4,
           [&](size_t i) { return static_cast<double>(i) / count; });
  return best;
}

/// Leaves unnamed the ticks whose labels would run into the one before.
std::vector<Tick> mark_ticks(const std::vector<TrendMark>& marks,
                             const std::vector<double>& places) {
  constexpr double kInset = 20;
  constexpr double kHalfALetter = 4;
  std::vector<Tick> ticks;
  double taken = 0;
  for (size_t i = 0; i < marks.size(); ++i) {
    const double at =
        std::round(std::lerp(kLeft + kInset, kRight - kInset, places[i]));
    const double reach =
        kHalfALetter * static_cast<double>(marks[i].label.size());
    const bool fits = at - reach >= taken;
    ticks.push_back({at, fits ? marks[i].label : ""});
    if (fits) taken = at + reach;
  }
  return ticks;
}

/// `values` holds what the vertical axis must show besides the curves.
Chart draw_curves(const CurveChart& curves, const char* x_title, Extent values,
                  Spacing spacing) {
  Extent steps;
  for (const Curve& curve : curves.curves) {
    for (const CurvePoint& point : curve.points) {
      steps.add(static_cast<double>(point.step));
      values.add(point.lowest);
      values.add(point.highest);
    }
    for (const std::int64_t step : curve.non_finite_steps) {
      steps.add(static_cast<double>(step));
    }
  }
  const Scale x(steps, kLeft, kRight, Spacing::kWhole);
  const Scale y(values, kBottom, kTop, spacing);
  Chart chart = chart_frame(curves.metric, titled(x_title, x), x.ticks(), y);
  for (size_t i = 0; i < curves.curves.size(); ++i) {
    const Curve& curve = curves.curves[i];
    if (curve.points.empty() && curve.non_finite_steps.empty()) continue;
    draw_curve(curve, series_style(i), x, y, chart);
    if (!curve.label.empty()) {
      const std::string failed = fmt::format(
          " ({} diverged or failed)", count_of(curve.failed_runs, "run"));
      chart.legend.push_back(
          {curve.label + (curve.failed_runs > 0 ? failed : ""),
           "line " + series_style(i)});
    }
  }
  // Lines go over every band.
  std::ranges::stable_partition(chart.shapes, [](const Shape& shape) {
    return !shape.style.starts_with("line");
  });
  return chart;
}

}  // namespace

Chart curve_chart(const CurveChart& curves) {
  return draw_curves(curves, "step", {}, Spacing::kAutomatic);
}

Chart usage_chart(const CurveChart& curves) {
  return draw_curves(curves, "seconds", {0, 0}, Spacing::kLinear);
}

Chart scatter_chart(const Scatter& scatter) {
  Extent across;
  Extent up;
  for (const Dot& dot : scatter.dots) {
    across.add(dot.x);
    up.add(dot.y);
    if (scatter.diagonal) {
      across.add(dot.y);
      up.add(dot.x);
    }
  }
  const Scale x(across, kLeft, kRight,
                scatter.diagonal ? Spacing::kLinear : Spacing::kAmount);
  const Scale y(up, kBottom, kTop, Spacing::kLinear);
  Chart chart =
      chart_frame(scatter.title, titled(scatter.x_title, x), x.ticks(), y);
  if (scatter.diagonal) {
    chart.shapes.push_back(
        {fmt::format("M{} {}L{} {}", kLeft, kBottom, kRight, kTop),
         "diagonal"});
  }
  // A crowd becomes one path for each series, without dots that others cover.
  const bool crowded = scatter.dots.size() > kMostTooltips;
  std::set<std::pair<long, long>> covered;
  std::map<size_t, std::string> paths;
  for (const Dot& dot : scatter.dots) {
    const std::string path =
        fmt::format("M{} {}{}", x(dot.x), y(dot.y),
                    kMarkers[dot.series % std::size(kMarkers)]);
    std::string& crowd = paths[dot.series];
    if (!crowded) {
      chart.shapes.push_back(
          {path, "dot " + series_style(dot.series), dot.tooltip});
    } else if (covered
                   .emplace(std::lround(x(dot.x) / 5),
                            std::lround(y(dot.y) / 5))
                   .second) {
      crowd += path;
    }
  }
  for (const auto& [series, path] : paths) {
    if (crowded) chart.shapes.push_back({path, "dot " + series_style(series)});
    if (series < scatter.series.size()) {
      chart.legend.push_back(
          {scatter.series[series], "dot " + series_style(series)});
    }
  }
  return chart;
}

Chart trend_chart(const TrendChart& trend) {
  Extent values;
  for (const TrendMark& mark : trend.marks) {
    for (const Number value : {mark.low, mark.y, mark.high}) {
      if (value) values.add(*value);
    }
  }
  const Scale y(values, kBottom, kTop, Spacing::kLinear);
  const auto [places, spacing] = spread(trend.marks);
  const std::vector<Tick> ticks = mark_ticks(trend.marks, places);
  Chart chart = chart_frame(trend.title, trend.x_title + spacing, ticks, y);
  if (trend.plateau) {
    const double start = ticks[*trend.plateau].position;
    chart.shapes.push_back({fmt::format("M{} {}H{}V{}H{}z", start, kTop,
                                        ticks.back().position, kBottom, start),
                            "plateau series0", "Within the margin"});
    chart.labels.push_back({(start + ticks.back().position) / 2, kBottom - 8,
                            "levels off", "middle"});
  }
  std::string line;
  std::vector<Shape> marks;
  for (size_t i = 0; const TrendMark& mark : trend.marks) {
    const bool joined = i > 0 && trend.marks[i - 1].y;
    const double at = ticks[i++].position;
    if (!mark.y) {
      marks.push_back({cross_at(at), "cross series0", "No result"});
      continue;
    }
    line += fmt::format("{}{} {}", joined ? 'L' : 'M', at, y(*mark.y));
    if (mark.low) {
      marks.push_back({fmt::format("M{0} {1}V{2}m-4 0h8M{0} {1}m-4 0h8", at,
                                   y(*mark.low), y(*mark.high)),
                       "interval series0"});
    }
    marks.push_back({fmt::format("M{} {}{}", at, y(*mark.y), kMarkers[0]),
                     "dot series0", mark.tooltip});
  }
  chart.shapes.push_back({line, "line series0"});
  chart.shapes.insert(chart.shapes.end(), marks.begin(), marks.end());
  return chart;
}

}  // namespace ablate::reports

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

Chart chart_frame(const std::string& title, const std::string& x_title,
                  const Scale& x, const Scale& y) {
  const auto titled = [](const std::string& text, const Scale& scale) {
    return scale.logarithmic() ? text + " (log scale)" : text;
  };
  Chart chart{.title = titled(title, y)};
  std::string grid;
  for (const auto& [position, text] : y.ticks()) {
    grid += fmt::format("M{} {}H{}", kLeft, position, kRight);
    chart.labels.push_back({kLeft - 8, position + 4, text, "end"});
  }
  std::string axis = fmt::format("M{} {}H{}", kLeft, kBottom, kRight);
  for (const auto& [position, text] : x.ticks()) {
    axis += fmt::format("M{} {}v4", position, kBottom);
    chart.labels.push_back({position, kBottom + 18, text, "middle"});
  }
  chart.labels.push_back(
      {(kLeft + kRight) / 2, kBottom + 36, titled(x_title, x), "middle"});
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
    crosses += fmt::format("M{} {}m-3-3l6 6m0-6l-6 6",
                           x(static_cast<double>(step)), kTop - 6);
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

}  // namespace

Chart curve_chart(const CurveChart& curves) {
  Extent steps;
  Extent values;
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
  const Scale y(values, kBottom, kTop, Spacing::kAutomatic);
  Chart chart = chart_frame(curves.metric, "step", x, y);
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
  Chart chart = chart_frame(scatter.title, scatter.x_title, x, y);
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

}  // namespace ablate::reports

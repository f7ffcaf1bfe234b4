#include "reports/render/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "reports/render/chart_frame.h"
#include "reports/render/numbers.h"

namespace ablate::reports {
namespace {

constexpr size_t kMostTooltips = 400;

std::string titled(const std::string& text, const Scale& scale) {
  return scale.logarithmic() ? text + " (log scale)" : text;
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
    const double at = std::round(
        std::lerp(kPlotLeft + kInset, kPlotRight - kInset, places[i]));
    const double reach =
        kHalfALetter * static_cast<double>(marks[i].label.size());
    const bool fits = at - reach >= taken;
    ticks.push_back({at, fits ? marks[i].label : ""});
    if (fits) taken = at + reach;
  }
  return ticks;
}

}  // namespace

std::string series_style(size_t series) {
  constexpr size_t kDashOfColour[] = {0, 0, 1, 2, 0, 1, 0, 2};
  constexpr size_t kDashes = 6;
  const size_t colour = series % std::size(kDashOfColour);
  const size_t dash =
      (kDashOfColour[colour] + (series / std::size(kDashOfColour))) % kDashes;
  return fmt::format("series{}", colour) +
         (dash == 0 ? "" : fmt::format(" dash{}", dash));
}

std::string cross_at(double position) {
  return fmt::format("M{} {}m-3-3l6 6m0-6l-6 6", position, kPlotTop - 6);
}

Chart chart_frame(const std::string& title, const std::string& x_title,
                  const std::vector<Tick>& x_ticks, const Scale& y) {
  Chart chart{.title = titled(title, y)};
  std::string grid;
  for (const auto& [position, text] : y.ticks()) {
    grid += fmt::format("M{} {}H{}", kPlotLeft, position, kPlotRight);
    chart.labels.push_back({kPlotLeft - 8, position + 4, text, "end"});
  }
  std::string axis =
      fmt::format("M{} {}H{}", kPlotLeft, kPlotBottom, kPlotRight);
  for (const auto& [position, text] : x_ticks) {
    axis += fmt::format("M{} {}v4", position, kPlotBottom);
    chart.labels.push_back({position, kPlotBottom + 18, text, "middle"});
  }
  chart.labels.push_back(
      {(kPlotLeft + kPlotRight) / 2, kPlotBottom + 36, x_title, "middle"});
  chart.shapes = {{grid, "grid"}, {axis, "axis"}};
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
  const Scale x(across, kPlotLeft, kPlotRight,
                scatter.diagonal ? Spacing::kLinear : Spacing::kAmount);
  const Scale y(up, kPlotBottom, kPlotTop, Spacing::kLinear);
  Chart chart =
      chart_frame(scatter.title, titled(scatter.x_title, x), x.ticks(), y);
  if (scatter.diagonal) {
    chart.shapes.push_back({fmt::format("M{} {}L{} {}", kPlotLeft, kPlotBottom,
                                        kPlotRight, kPlotTop),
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
  const Scale y(values, kPlotBottom, kPlotTop, Spacing::kLinear);
  const auto [places, spacing] = spread(trend.marks);
  const std::vector<Tick> ticks = mark_ticks(trend.marks, places);
  Chart chart = chart_frame(trend.title, trend.x_title + spacing, ticks, y);
  if (trend.plateau) {
    const double start = ticks[*trend.plateau].position;
    chart.shapes.push_back(
        {fmt::format("M{} {}H{}V{}H{}z", start, kPlotTop, ticks.back().position,
                     kPlotBottom, start),
         "plateau series0", "Within the margin"});
    chart.labels.push_back({(start + ticks.back().position) / 2,
                            kPlotBottom - 8, "levels off", "middle"});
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

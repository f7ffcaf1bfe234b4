// A curve is drawn here as SVG, for print and for readers without JavaScript.
// Elsewhere assets/plot_*.js draw it from the data that the chart carries.

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "reports/render/chart_frame.h"
#include "reports/render/charts.h"
#include "reports/render/curve_json.h"
#include "reports/render/numbers.h"

namespace ablate::reports {
namespace {

/// Keeps to the range: what is outside it lies on the edge.
class CurvePainter {
 public:
  CurvePainter(const CurveChart& curves, const ValueRange& range)
      : range_(range),
        x_(steps_of(curves), kPlotLeft, kPlotRight, Spacing::kWhole),
        y_({range.low, range.high}, kPlotBottom, kPlotTop,
           range.logarithmic ? Spacing::kLogarithmic : Spacing::kLinear) {}

  Chart frame(const std::string& title, const char* x_title) const {
    return chart_frame(title, x_title, x_.ticks(), y_);
  }

  void draw(const Curve& curve, const std::string& style, Chart& chart) const {
    const auto add = [&](const std::string& path, const char* kind,
                         const std::string& tooltip) {
      if (!path.empty()) chart.shapes.push_back({path, kind + style, tooltip});
    };
    const std::span<const CurvePoint> points = curve.points;
    add(area(points, &CurvePoint::lowest, &CurvePoint::highest), "extremes ",
        "");
    add(area(points, &CurvePoint::seed_low, &CurvePoint::seed_high), "band ",
        curve.label);
    const auto whole =
        std::ranges::count(points, curve.runs, &CurvePoint::runs);
    if (points.size() == 1) {
      add(line(points) + kMarkers[0], "dot ", curve.label);
    } else if (!points.empty()) {
      add(line(points.first(whole)), "line ", curve.label);
      add(whole == std::ssize(points)
              ? ""
              : line(points.subspan(std::max<std::ptrdiff_t>(whole, 1) - 1)),
          "line faded ", curve.label);
    }
    std::string crosses;
    for (const std::int64_t step : curve.non_finite_steps)
      crosses += cross_at(x_(static_cast<double>(step)));
    add(crosses, "cross ", "NaN or infinite");
    std::string triangles;
    for (const CurvePoint& point : points) {
      const double at = x_(static_cast<double>(point.step));
      if (point.highest > range_.limit)
        triangles += fmt::format("M{} {}l4 7h-8z", at, kPlotTop - 7);
      if (point.lowest < -range_.limit)
        triangles += fmt::format("M{} {}l4-7h-8z", at, kPlotBottom);
    }
    add(triangles, "dot ", "Off the scale");
  }

 private:
  static Extent steps_of(const CurveChart& curves) {
    Extent steps;
    for (const Curve& curve : curves.curves) {
      for (const CurvePoint& point : curve.points)
        steps.add(static_cast<double>(point.step));
      for (const std::int64_t step : curve.non_finite_steps)
        steps.add(static_cast<double>(step));
    }
    return steps;
  }

  double height_of(double value) const {
    if (value > range_.limit) return kPlotTop;
    if (value < -range_.limit) return kPlotBottom;
    return y_(std::clamp(value, range_.low, range_.high));
  }

  /// The points of a path along one measure of a curve.
  std::string trace(const auto& points, double CurvePoint::* measure) const {
    std::string path;
    for (const CurvePoint& point : points) {
      path += fmt::format(" {} {}", x_(static_cast<double>(point.step)),
                          height_of(point.*measure));
    }
    return path;
  }

  std::string line(std::span<const CurvePoint> points) const {
    return points.empty() ? "" : "M" + trace(points, &CurvePoint::mean);
  }

  std::string area(std::span<const CurvePoint> points, double CurvePoint::* low,
                   double CurvePoint::* high) const {
    const auto flat = [&](const CurvePoint& point) {
      return height_of(point.*low) == height_of(point.*high);
    };
    if (std::ranges::all_of(points, flat)) return "";
    return "M" + trace(points, high) +
           trace(points | std::views::reverse, low) + "z";
  }

  ValueRange range_;
  Scale x_;
  Scale y_;
};

Chart draw_curves(const CurveChart& curves, const char* x_title,
                  const ValueRange& range, Json data) {
  constexpr size_t kMostDrawnPoints = 256;
  std::string title = curves.title.empty() ? curves.metric : curves.title;
  if (!curves.within.empty()) title += " (" + curves.within + ")";
  const CurvePainter painter(curves, range);
  Chart chart = painter.frame(title, x_title);
  // Not in the caption, which stays when the reader changes the scale.
  chart.labels.back().text +=
      range.logarithmic ? " (values on a log scale)" : "";
  chart.title = title;
  data["curves"] = Json::array();
  for (size_t i = 0; i < curves.curves.size(); ++i) {
    const Curve& curve = curves.curves[i];
    if (curve.empty()) continue;
    painter.draw(coarsened(curve, kMostDrawnPoints), series_style(i), chart);
    Json& own = data["curves"].emplace_back(compact_curve_json(curve, i));
    own["style"] = series_style(i);
    if (curve.label.empty()) continue;
    own["legend"] = curve.failed_runs == 0
                        ? curve.label
                        : fmt::format("{} ({} diverged or failed)", curve.label,
                                      count_of(curve.failed_runs, "run"));
    chart.legend.push_back({own["legend"], "line " + series_style(i)});
  }
  // Lines go over every band.
  std::ranges::stable_partition(chart.shapes, [](const Shape& shape) {
    return !shape.style.starts_with("line");
  });
  data["title"] = title;
  data["metric"] = curves.metric;
  data["axis"] = curves.axis;
  data["source"] = curves.source;
  data["logarithmic"] = range.logarithmic;
  data["limit"] = range.limit;  // Null if it is infinite.
  chart.id = fmt::format(
      "{:x}", std::hash<std::string>()(to_text(
                  {curves.metric, curves.axis, curves.within, x_title})));
  chart.curves = to_text(data);
  chart.note = curves.note;
  return chart;
}

}  // namespace

Chart curve_chart(const CurveChart& curves) {
  return draw_curves(curves, "step", value_range(curves), {{"usage", false}});
}

Chart usage_chart(const CurveChart& curves) {
  return draw_curves(curves, "seconds", {0, whole_range(curves).high},
                     {{"usage", true}});
}

}  // namespace ablate::reports

#include "reports/stats/curves.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "reports/stats/cells.h"

namespace ablate::reports {
namespace {

/// Numbers the steps from `first` to `last` so that they fall in `most` groups
/// at most. Even groups are a power of two wide, and so stay where they are
/// while a curve grows.
std::function<std::uint64_t(std::int64_t)> step_groups(std::int64_t first,
                                                       std::int64_t last,
                                                       size_t most,
                                                       bool log_steps) {
  const auto offset = [first](std::int64_t step) {
    return static_cast<std::uint64_t>(step) - static_cast<std::uint64_t>(first);
  };
  if (log_steps && last > std::max<std::int64_t>(first, 1)) {
    const auto log = [](std::int64_t step) {
      return std::log(std::max(1.0, static_cast<double>(step)));
    };
    const double width = std::max(1e-300, log(last) - log(first)) /
                         static_cast<double>(most - 1);
    return [=](std::int64_t step) {
      return static_cast<std::uint64_t>((log(step) - log(first)) / width);
    };
  }
  const auto shift = std::bit_width(offset(last) / most);
  return [=](std::int64_t step) { return offset(step) >> shift; };
}

void merge_point(CurvePoint& point, const CurvePoint& next) {
  point.merged += next.merged;
  const double share =
      static_cast<double>(next.merged) / static_cast<double>(point.merged);
  for (const auto measure :
       {&CurvePoint::mean, &CurvePoint::seed_low, &CurvePoint::seed_high}) {
    point.*measure = std::lerp(point.*measure, next.*measure, share);
  }
  point.widen(next);
  point.runs = next.runs;
}

double magnitude_of(const CurvePoint& point) {
  return std::max(std::abs(point.lowest), std::abs(point.highest));
}

/// The value that is `share` of the way through them in order, or the one
/// below.
double value_at_share(std::vector<double> values, double share) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(
                           share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

/// How large the chart's values usually get. A curve that is far above the
/// others counts only if it started there, as that of a larger setting does and
/// one that blew up does not.
double usual_magnitude(const CurveChart& chart) {
  constexpr size_t kOpeningPoints = 5;
  constexpr double kFarAbove = 100;
  double usual = 0;
  std::vector<double> tops;
  for (const Curve& curve : chart.curves) {
    std::vector<double> sizes(curve.points.size());
    std::ranges::transform(curve.points, sizes.begin(), magnitude_of);
    if (sizes.empty()) continue;
    if (const double top = value_at_share(sizes, 0.9); top > 0)
      tops.push_back(top);
    if (sizes.size() < 3) continue;
    sizes.resize(std::min(sizes.size(), kOpeningPoints));
    usual = std::max(usual, value_at_share(sizes, 0.5));
  }
  if (tops.empty()) return usual;
  const double typical = value_at_share(tops, 0.5);
  for (const double top : tops) {
    if (top <= kFarAbove * typical) usual = std::max(usual, top);
  }
  return usual;
}

ValueRange range_within(const CurveChart& chart, double limit) {
  ValueRange range{std::numeric_limits<double>::infinity(),
                   -std::numeric_limits<double>::infinity(), false, limit};
  for (const Curve& curve : chart.curves) {
    for (const CurvePoint& point : curve.points) {
      for (const double value : {point.lowest, point.mean, point.highest}) {
        if (std::abs(value) > limit) continue;
        range.low = std::min(range.low, value);
        range.high = std::max(range.high, value);
      }
    }
  }
  if (range.low > range.high) range.low = range.high = 0;
  return range;
}

}  // namespace

void CurvePoint::widen(const CurvePoint& other) {
  // Of equal values, one that was logged is the one to name.
  if (other.lowest < lowest || (other.lowest == lowest && lowest_run == 0)) {
    lowest = other.lowest;
    lowest_run = other.lowest_run;
    lowest_step = other.lowest_step;
  }
  if (other.highest > highest ||
      (other.highest == highest && highest_run == 0)) {
    highest = other.highest;
    highest_run = other.highest_run;
    highest_step = other.highest_step;
  }
}

Curve coarsened(Curve curve, size_t most, bool log_steps) {
  if (std::vector<CurvePoint>& points = curve.points; points.size() > most) {
    const auto group =
        step_groups(points.front().step, points.back().step, most, log_steps);
    std::vector<CurvePoint> fewer;
    for (const CurvePoint& point : points) {
      if (!fewer.empty() && group(fewer.back().step) == group(point.step)) {
        merge_point(fewer.back(), point);
      } else {
        fewer.push_back(point);
      }
    }
    points = std::move(fewer);
  }
  if (std::vector<std::int64_t>& steps = curve.non_finite_steps;
      steps.size() > most) {
    const auto repeats = std::ranges::unique(
        steps, {}, step_groups(steps.front(), steps.back(), most, log_steps));
    steps.erase(repeats.begin(), repeats.end());
  }
  return curve;
}

Curve cropped(const Curve& curve, const CurveView& view) {
  const auto inside = [&](const auto& all, auto step_of) {
    return std::vector(std::ranges::lower_bound(all, view.from, {}, step_of),
                       std::ranges::upper_bound(all, view.to, {}, step_of));
  };
  return {curve.label, inside(curve.points, &CurvePoint::step),
          inside(curve.non_finite_steps, std::identity()), curve.failed_runs,
          curve.runs};
}

void share_points(std::vector<CurveChart>& charts, size_t total) {
  constexpr size_t kFewest = 128;
  size_t curves = 0;
  for (const CurveChart& chart : charts) curves += chart.curves.size();
  for (CurveChart& chart : charts) {
    for (Curve& curve : chart.curves)
      curve = coarsened(std::move(curve), std::max(kFewest, total / curves));
  }
}

ValueRange whole_range(const CurveChart& chart) {
  return range_within(chart, std::numeric_limits<double>::infinity());
}

ValueRange value_range(const CurveChart& chart) {
  // A score may leap from next to nothing, but not past this.
  constexpr double kNeverAnOverflow = 100;
  ValueRange range = whole_range(chart);
  const double usual = usual_magnitude(chart);
  if (usual > 0 && std::max(-range.low, range.high) >
                       std::max(kNeverAnOverflow, 10 * usual)) {
    range = range_within(chart, 2 * usual);
  }
  range.logarithmic =
      range.low > 0 && range.high > range.low * kRatioForLogarithms;
  return range;
}

int pooled_level(int level) {
  return std::min<int>(level, kMostScatterSeries - 1);
}

std::string pooled_level_name(const Axis& axis, int level) {
  if (axis.levels.size() > kMostScatterSeries &&
      level == kMostScatterSeries - 1) {
    return fmt::format("{} other levels", axis.levels.size() - level);
  }
  return level_title(axis, level);
}

}  // namespace ablate::reports

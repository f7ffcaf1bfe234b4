#include "reports/stats/curves.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/stats/cells.h"

namespace ablate::reports {

void CurveBuilder::add(std::int64_t seed, std::span<const Bucket> buckets) {
  for (const Bucket& bucket : buckets) {
    if (!bucket.finite) {
      non_finite_.try_emplace(bucket.index, bucket.step);
      continue;
    }
    const auto [entry, is_new] = stretches_.try_emplace(bucket.index);
    CurvePoint& point = entry->second.point;
    point.step = is_new ? bucket.step : std::min(point.step, bucket.step);
    point.lowest =
        is_new ? bucket.lowest : std::min(point.lowest, bucket.lowest);
    point.highest =
        is_new ? bucket.highest : std::max(point.highest, bucket.highest);
    auto& [sum, count] = entry->second.sum_and_count_by_seed[seed];
    sum += bucket.mean;
    ++count;
  }
}

Curve CurveBuilder::finish(std::string label) const {
  Curve curve{.label = std::move(label)};
  for (const auto& [index, stretch] : stretches_) {
    CurvePoint point = stretch.point;
    point.seed_low = point.highest;
    point.seed_high = point.lowest;
    for (const auto& [seed, total] : stretch.sum_and_count_by_seed) {
      const double mean = total.first / total.second;
      point.mean +=
          mean / static_cast<double>(stretch.sum_and_count_by_seed.size());
      point.seed_low = std::min(point.seed_low, mean);
      point.seed_high = std::max(point.seed_high, mean);
    }
    curve.points.push_back(point);
  }
  for (const auto& [index, step] : non_finite_) {
    curve.non_finite_steps.push_back(step);
  }
  return curve;
}

LevelCurves::LevelCurves(const Results& results, Levels filter,
                         std::vector<size_t> axes)
    : results_(results),
      filter_(std::move(filter)),
      axes_(std::move(axes)),
      builders_(std::max<size_t>(1, axes_.size())) {}

void LevelCurves::add(const Run& run, std::span<const Bucket> buckets) {
  for (size_t i = 0; i < builders_.size(); ++i) {
    const int level = axes_.empty() ? 0 : run.levels[axes_[i]];
    if (level != kNoLevel)
      builders_[i][pooled_level(level)].add(run.seed, buckets);
  }
}

std::vector<CurveChart> LevelCurves::finish(const std::string& metric) const {
  std::vector<CurveChart> charts;
  for (size_t i = 0; i < builders_.size(); ++i) {
    if (builders_[i].empty()) continue;
    if (axes_.empty()) {
      return {{metric, "", {builders_[i].at(0).finish("all runs")}}};
    }
    // A level without points keeps its place, and so its colour.
    const Axis& axis = results_.axes[axes_[i]];
    CurveChart& chart = charts.emplace_back(CurveChart{metric, axis.name});
    chart.curves.resize(builders_[i].rbegin()->first + 1);
    for (const auto& [level, builder] : builders_[i]) {
      chart.curves[level] = builder.finish(pooled_level_name(axis, level));
    }
    for (const Run& run : results_.runs) {
      const int level = pooled_level(run.levels[axes_[i]]);
      if (is_failure(run.state) && passes(run.levels, filter_) &&
          builders_[i].contains(level)) {
        ++chart.curves[level].failed_runs;
      }
    }
  }
  return charts;
}

int pooled_level(int level) {
  return std::min<int>(level, LevelCurves::kMostCurves - 1);
}

std::string pooled_level_name(const Axis& axis, int level) {
  if (axis.levels.size() > LevelCurves::kMostCurves &&
      level == LevelCurves::kMostCurves - 1) {
    return fmt::format("{} other levels", axis.levels.size() - level);
  }
  return display(axis.levels[level]);
}

}  // namespace ablate::reports

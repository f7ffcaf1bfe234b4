#include "harness/results/curves.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace ablate {
namespace {

using reports::CurveChart;
using reports::CurveView;

constexpr size_t kMostCurveGroups = 12;
constexpr size_t kPointsInFile = 12'000;
constexpr size_t kMostPointsInFileCurve = 1024;
constexpr size_t kMostKeptPoints = 250'000;  // About 100 bytes each.

/// Cuts the list of groups short, and returns a sentence on that if it did.
std::string limit_groups(std::vector<reports::Levels>& groups) {
  if (groups.size() <= kMostCurveGroups) return "";
  const size_t all = groups.size();
  groups.resize(kMostCurveGroups);
  return fmt::format(
      " Only {} of {} groups are drawn; the dashboard's filter reaches the "
      "rest.",
      groups.size(), all);
}

bool has_no_curve(const CurveChart& chart) {
  return std::ranges::all_of(chart.curves, &reports::Curve::empty);
}

/// Whether reading its points again could show more.
bool is_coarse(const reports::Curve& whole, const reports::Curve& part,
               const CurveView& view) {
  if (part.points.size() >= view.fewest_points() ||
      part.points.size() == whole.points.size()) {
    return false;
  }
  // The stretch before the view may reach into it.
  auto point = std::ranges::lower_bound(whole.points, view.from, {},
                                        &reports::CurvePoint::step);
  if (point != whole.points.begin()) --point;
  for (; point != whole.points.end() && point->step <= view.to; ++point) {
    if (point->merged > 1) return true;
  }
  return false;
}

}  // namespace

StudyCurves::StudyCurves(Database& database, const reports::Analysis& analysis,
                         const ShownName& shown)
    : database_(database), analysis_(analysis) {
  std::set<std::int64_t> jobs;
  for (const reports::Run& run : analysis.results->runs) {
    if (run.state == "succeeded") jobs.insert(run.jobs.begin(), run.jobs.end());
  }
  metrics_ = logged_metrics(database, {jobs.begin(), jobs.end()}, shown);
}

std::vector<reports::Curve> StudyCurves::pool(
    const LoggedMetric& metric,
    const std::vector<const reports::LevelRuns*>& levels, const CurveView& view,
    LastPoints& last_points) const {
  // By seed and job, the order that builders need: the levels that it is in.
  std::map<std::pair<std::int64_t, std::int64_t>,
           std::vector<std::pair<size_t, reports::CurveMember>>>
      parts;
  std::map<size_t, reports::CurveBuilder> builders;
  for (size_t level = 0; level < levels.size(); ++level) {
    for (const auto& [run, weight] : levels[level]->runs) {
      builders.try_emplace(level, std::max(view.from, metric.first_step),
                           std::min(view.to, metric.last_step));
      for (const std::int64_t job : run->jobs) {
        parts[{run->seed, job}].emplace_back(
            level, reports::CurveMember{run->id, run->seed, weight});
      }
    }
  }
  // A job that ended before the view counts with its last point alone.
  const auto has_ended = [&](std::int64_t job) {
    const auto last = last_points.find(job);
    return last != last_points.end() && last->second.step < view.from;
  };
  std::vector<std::int64_t> jobs;
  std::vector<decltype(parts)::iterator> places;
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    if (has_ended(part->first.second)) continue;
    jobs.push_back(part->first.second);
    places.push_back(part);
  }
  auto next = parts.begin();
  const auto add_next = [&](std::span<const reports::Bucket> buckets) {
    for (const auto& [level, member] : next->second)
      builders.at(level).add(member, buckets);
    ++next;
  };
  const auto add_unread_before = [&](auto end) {
    while (next != end) {
      const std::int64_t job = next->first.second;
      add_next(has_ended(job) ? std::span(&last_points.at(job), 1)
                              : std::span<reports::Bucket>());
    }
  };
  read_buckets(database_, jobs, metric, view,
               [&](size_t place, std::span<const reports::Bucket> buckets) {
                 add_unread_before(places[place]);
                 add_next(buckets);
                 if (view.to >= metric.last_step &&
                     view.from <= metric.first_step && !buckets.empty() &&
                     buckets.back().count == 1 &&
                     std::isfinite(buckets.back().mean)) {
                   last_points.emplace(jobs[place], buckets.back());
                 }
               });
  add_unread_before(parts.end());

  std::vector<reports::Curve> curves(levels.size());
  for (auto& [level, builder] : builders)
    curves[level] = std::move(builder).finish("");
  return curves;
}

std::vector<StudyCurves::Pooled> StudyCurves::pool_charts(
    const LoggedMetric& metric, const std::vector<std::optional<size_t>>& axes,
    const reports::Levels& filter) const {
  const reports::Results& results = *analysis_.results;
  std::vector<Pooled> charts(axes.size());
  std::vector<const reports::LevelRuns*> levels;
  for (size_t i = 0; i < axes.size(); ++i) {
    charts[i].runs = runs_for_curves(analysis_, axes[i], filter);
    for (const auto& level : charts[i].runs.levels) levels.push_back(&level);
  }
  std::vector<reports::Curve> curves =
      pool(metric, levels, CurveView(), charts[0].last_points);
  auto curve = curves.begin();
  for (size_t i = 0; i < axes.size(); ++i) {
    CurveChart& chart = charts[i].chart;
    chart.metric = metric.title();
    if (axes[i]) chart.axis = results.axes[*axes[i]].name;
    chart.title = (metric.validation ? "validation " : "") +
                  metric_title(results, metric.shown_name);
    if (metric.one_of_several && !metric.task.empty()) {
      chart.task = metric.shown_task;
      chart.title += ", " + task_title(results, chart.task);
    }
    chart.within_levels = keep_role(results, filter, reports::Role::kBy);
    chart.within = describe(results, chart.within_levels);
    chart.note = charts[i].runs.note;
    for (size_t level = 0; const auto& own : charts[i].runs.levels) {
      curve->label = axes[i] ? display(results.axes[*axes[i]].levels[level++])
                             : "all runs";
      curve->failed_runs = own.failed;
      chart.curves.push_back(std::move(*curve++));
    }
  }
  return charts;
}

StudyCurves::Pooled& StudyCurves::kept(const LoggedMetric& metric,
                                       std::optional<size_t> axis,
                                       const reports::Levels& filter) {
  const std::tuple key(metric.title(), axis, filter);
  if (const auto found = kept_.find(key); found != kept_.end())
    return found->second;
  if (kept_points_ > kMostKeptPoints) {
    kept_.clear();
    kept_points_ = 0;
  }
  Pooled pooled = std::move(pool_charts(metric, {axis}, filter)[0]);
  kept_points_ += pooled.last_points.size();
  for (const auto& curve : pooled.chart.curves)
    kept_points_ += curve.points.size();
  return kept_.emplace(key, std::move(pooled)).first->second;
}

CurveChart StudyCurves::viewed(const LoggedMetric& metric, Pooled& pooled,
                               const CurveView& view) const {
  const CurveChart& whole = pooled.chart;
  CurveChart chart{whole.metric,        whole.axis,   {},         whole.task,
                   whole.within_levels, whole.within, whole.note, whole.title};
  for (size_t level = 0; const reports::Curve& curve : whole.curves) {
    reports::Curve part = cropped(curve, view);
    if (is_coarse(curve, part, view)) {
      reports::Curve finer = cropped(pool(metric, {&pooled.runs.levels[level]},
                                          view, pooled.last_points)[0],
                                     view);
      part.points = std::move(finer.points);
      part.non_finite_steps = std::move(finer.non_finite_steps);
    }
    chart.curves.push_back(
        coarsened(std::move(part), view.points, view.log_steps));
    ++level;
  }
  return chart;
}

std::vector<CurveChart> StudyCurves::charts(
    const std::vector<LoggedMetric>& metrics, std::optional<size_t> axis,
    const reports::Levels& filter, const CurveView& view) {
  const std::scoped_lock lock(mutex_);
  std::vector<reports::Levels> groups = curve_groups(analysis_, axis, filter);
  const std::string cut = limit_groups(groups);
  std::vector<CurveChart> charts;
  for (const reports::Levels& group : groups) {
    for (const LoggedMetric& metric : metrics) {
      Pooled& pooled = kept(metric, axis, group);
      if (!has_no_curve(pooled.chart))
        charts.push_back(viewed(metric, pooled, view));
    }
  }
  if (!charts.empty()) charts.back().note += cut;
  return charts;
}

std::vector<CurveChart> StudyCurves::all_charts() const {
  const reports::Results& results = *analysis_.results;
  const reports::Levels open(results.axes.size(), reports::kNoLevel);
  // The axes that have the same groups are pooled together.
  std::map<std::vector<reports::Levels>, std::vector<std::optional<size_t>>>
      axes_by_groups;
  for (size_t axis = 0; axis < open.size(); ++axis)
    axes_by_groups[curve_groups(analysis_, axis, open)].emplace_back(axis);
  if (open.empty()) axes_by_groups[{open}].emplace_back();

  std::map<std::optional<size_t>, std::vector<CurveChart>> by_axis;
  for (const auto& [all_groups, axes] : axes_by_groups) {
    std::vector<reports::Levels> groups = all_groups;
    const std::string cut = limit_groups(groups);
    for (const reports::Levels& group : groups) {
      for (const LoggedMetric& metric :
           main_metrics(metrics_, results.metric)) {
        for (size_t i = 0; Pooled& pooled : pool_charts(metric, axes, group)) {
          for (reports::Curve& curve : pooled.chart.curves)
            curve = coarsened(std::move(curve), kMostPointsInFileCurve);
          by_axis[axes[i++]].push_back(std::move(pooled.chart));
        }
      }
    }
    for (const auto axis : axes) {
      std::erase_if(by_axis[axis], has_no_curve);
      if (!by_axis[axis].empty()) by_axis[axis].back().note += cut;
    }
  }
  std::vector<CurveChart> charts;
  for (auto& [axis, own] : by_axis)
    std::ranges::move(own, std::back_inserter(charts));
  reports::share_points(charts, kPointsInFile);
  return charts;
}

}  // namespace ablate

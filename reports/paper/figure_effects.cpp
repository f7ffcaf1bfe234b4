#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/errors.h"
#include "reports/paper/figures.h"
#include "reports/sections/wording.h"

namespace ablate::reports {
namespace {

constexpr size_t kMostForestRows = 60;

/// One row of a forest plot: a system's standing on each measure that it has.
struct Effect {
  std::map<size_t, const Standing*> by_series;
  std::vector<std::string> notes;

  void add_notes(const Standing& standing, const std::string& prefix) {
    for (const std::string& note : standing.notes) {
      if (std::ranges::count(notes, prefix + note) == 0)
        notes.push_back(prefix + note);
    }
  }
};

/// By the levels of the `by` axes, and then by the system's place and level.
using Effects = std::map<Levels, std::map<std::pair<ptrdiff_t, int>, Effect>>;

Effects effects_in(const Standings& standings, const Measures& measures,
                   size_t axis, const std::vector<int>& order) {
  Effects effects;
  for (const auto& [measure, systems] : standings.rivals) {
    const auto baseline = std::ranges::find_if(systems, &System::is_baseline);
    for (const System& system : systems) {
      if (system.is_baseline || !system.shown) continue;
      const int level = system.levels[axis];
      Effect& effect =
          effects[keep_role(measure->results(), system.levels, Role::kBy)]
                 [{std::ranges::find(order, level) - order.begin(), level}];
      effect.by_series[measure - measures.all.data()] = &system.standing;
      effect.add_notes(system.standing, "");
      if (baseline != systems.end())
        effect.add_notes(baseline->standing, "Baseline: ");
    }
  }
  return effects;
}

}  // namespace

void FigureMaker::add_effects(const Measures& measures, size_t axis,
                              bool with_heading, Standings& all,
                              Figure& figure) {
  Arrangement arrangement = showing({axis});
  arrangement.compared = {axis};
  arrangement.baselines =
      level_choices(results_, request_.baselines, "--baseline");
  std::erase_if(arrangement.baselines,
                [&](const auto& given) { return given.first != axis; });
  Standings standings = standings_of(measures, arrangement, names_);
  const double factor = measures.all.front().factor;
  for (const auto& [within, effects] : effects_in(
           standings, measures, axis,
           where_.contains(axis) ? where_.at(axis) : std::vector<int>())) {
    std::string heading = series_name(within);
    if (with_heading) {
      heading += fmt::format("{}{}, vs {}", heading.empty() ? "" : ": ",
                             names_.axis(axis),
                             names_.level(axis, standings.baseline[axis]));
    }
    if (!heading.empty()) figure.rows.push_back({heading, true});
    for (const auto& [key, effect] : effects) {
      for (const auto& [series, standing] : effect.by_series) {
        const Estimate& found = standing->contrast.estimate;
        if (!found.delta) continue;
        figure.series[series].marks.push_back(
            {*found.delta * factor, static_cast<double>(figure.rows.size()),
             found.low.value_or(*found.delta) * factor,
             found.high.value_or(*found.delta) * factor,
             standing->contrast.decided()});
      }
      // Those on the means do not bear on a figure of differences.
      auto notes = effect.notes;
      std::erase_if(notes, [](const std::string& note) {
        return note.find("means") != std::string::npos;
      });
      figure.rows.push_back(
          {noted(with_heading ? names_.level(axis, key.second)
                              : names_.level_alone(axis, key.second),
                 fmt::format("{}", fmt::join(notes, " ")))});
    }
  }
  all.baseline = standings.baseline;
  all.every_pair = standings.every_pair;
  std::ranges::move(standings.rivals, std::back_inserter(all.rivals));
}

Figure FigureMaker::effects() {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < results_.axes.size(); ++axis) {
    const Axis& own = results_.axes[axis];
    const bool is_fixed = where_.contains(axis) && where_.at(axis).size() == 1;
    if (own.role == Role::kCompared && own.levels.size() > 1 &&
        (request_.axis.empty() ? !is_fixed : axis == axis_or_first_compared()))
      axes.push_back(axis);
  }
  if (axes.empty()) {
    throw InputError(
        "effects are those of a compared axis, with several levels and under "
        "neither 'tune' nor 'by'; there is none here");
  }
  for (const auto& [axis, levels] :
       level_choices(results_, request_.baselines, "--baseline")) {
    if (levels.size() > 1 || std::ranges::count(axes, axis) == 0) {
      throw InputError(
          "--baseline takes one level of an axis that the figure compares");
    }
  }
  const Measures measures = one_metric();
  const Measure& first = measures.all.front();
  Figure figure;
  figure.kind = Figure::Kind::kForest;
  figure.margin = first.results().margin.value_or(0) * first.factor;
  for (const Measure& measure : measures.all)
    figure.series.push_back({with_task("", measures, measure)});
  Standings all;
  for (const size_t axis : axes)
    add_effects(measures, axis, axes.size() > 1, all, figure);
  if (figure.rows.size() > kMostForestRows) {
    throw InputError(fmt::format(
        "this figure would have {} rows, and {} fit a page; choose an --axis, "
        "or levels with --where",
        figure.rows.size(), kMostForestRows));
  }
  const std::string baseline =
      axes.size() > 1 ? "each axis's baseline" : names_.levels(all.baseline);
  figure.x.title =
      fmt::format("Δ {}{}{}", names_.metric(first.metric),
                  axes.size() > 1 ? "" : " vs " + baseline,
                  first.goal == Goal::kMin ? " (lower is better)" : "");
  return finished(
      std::move(figure),
      fmt::format(
          "{}{}: the difference from {}, with its 95% interval. Filled "
          "markers: {}. Intervals are not corrected. {}{}{}",
          measures_title(measures, names_),
          first.factor == 100 ? ", in points out of 100" : "", baseline,
          test_phrase(all, axes.size() > 1 ? "the comparisons within each axis"
                                           : family_phrase(all)),
          first.results().margin ? "The shade is the study's margin. " : "",
          axes.size() > 1 ? "Each is averaged over the other axes. " : "",
          unseen_axes(results_, showing(axes), names_)));
}

}  // namespace ablate::reports

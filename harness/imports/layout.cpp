#include "harness/imports/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/errors.h"
#include "common/wording.h"
#include "harness/imports/axes.h"
#include "harness/imports/holes.h"
#include "harness/imports/seeds.h"
#include "harness/imports/sources/values.h"

namespace ablate::imports {
namespace {

/// A tag counts as a setting if an option names it. The experiment always does.
std::vector<Json> settings_with_tags(const std::vector<StudyRun>& runs,
                                     const ImportOptions& options) {
  std::vector<Json> all;
  std::set<std::string> known;
  for (const StudyRun& run : runs) {
    for (const auto& setting : all.emplace_back(run.record.settings).items())
      known.insert(setting.key());
  }
  const std::vector<std::string> settings(known.begin(), known.end());
  auto wanted = options.named_axes();

  for (const auto& [name, value] : options.where) wanted.push_back(name);
  if (!options.seed.empty()) wanted.push_back(options.seed);
  const auto take_tag = [&](const std::string& name) {
    bool found = known.contains(name);
    for (size_t run = 0; !known.contains(name) && run < runs.size(); ++run) {
      const Json tag = runs[run].record.tags.value(name, Json());
      add_setting(all[run], name, tag);
      found = found || !tag.is_null();
    }
    return found;
  };
  take_tag("experiment");
  for (const auto& name : wanted) {
    if (!take_tag(name))
      throw InputError(fmt::format("no run has the setting '{}'; {}", name,
                                   suggest(name, settings)));
  }
  return all;
}

class LayoutMaker {
 public:
  LayoutMaker(const std::vector<StudyRun>& runs, const ImportOptions& options)
      : runs_(runs),
        options_(options),
        settings_(settings_with_tags(runs, options)) {
    layout_.runs.resize(runs.size());
  }

  Layout make() && {
    apply_filter();
    take_seeds();
    std::vector<const Json*> scored;
    for (size_t run = 0; run < runs_.size(); ++run) {
      for (const auto& name : options_.ignore) settings_[run].erase(name);
      if (is_scored(run)) scored.push_back(&settings_[run]);
    }
    const auto variables = variables_of(scored);
    auto axes = choose_axes(variables, options_);
    place_runs(axes);
    hide_repeated_failures();
    layout_.axes = Json::array();
    for (ImportedAxis& axis : axes) {
      order_levels(axis, options_);
      Json when = Json::object();
      if (axis.parent != nullptr) when[axis.parent->name] = axis.parent_levels;
      layout_.axes.push_back(
          {{"name", axis.name()}, {"levels", axis.levels}, {"when", when}});
    }
    layout_.findings = other_variation(variables, axes, options_);
    layout_.findings["unseeded"] = std::ranges::count_if(
        unseeded_, [&](size_t run) { return layout_.runs[run].shown; });
    choose_design(axes);
    return std::move(layout_);
  }

 private:
  bool is_scored(size_t run) const {
    return layout_.runs[run].shown &&
           runs_[run].record.has_score(options_.metric);
  }

  void remark(size_t hidden, std::string_view cause) {
    if (hidden > 0)
      layout_.remarks.push_back(
          fmt::format("Hidden, {}: {}.", cause, count_of(hidden, "run")));
  }

  void apply_filter() {
    bool any = false;
    for (size_t run = 0; run < runs_.size(); ++run) {
      layout_.runs[run].shown =
          std::ranges::all_of(options_.where, [&](const auto& wanted) {
            return settings_[run].value(wanted.first, Json()) ==
                   setting_value(wanted.first, wanted.second);
          });
      any = any || is_scored(run);
    }
    if (!any) {
      throw InputError(
          fmt::format("no finished run {}has a score for '{}'",
                      options_.where.empty() ? "" : "that passes --where ",
                      options_.metric));
    }
    remark(std::ranges::count(layout_.runs, false, &PlacedRun::shown),
           "by --where");
  }

  /// A run without a seed gets a negative number of its own.
  void take_seeds() {
    const auto name = seed_setting(settings_, options_);
    std::set<std::int64_t> taken;
    std::set<std::string> seeded_sources;
    for (size_t run = 0; run < runs_.size(); ++run) {
      if (const auto seed = seed_in(settings_[run], name, runs_[run].record)) {
        taken.insert(layout_.runs[run].seed = *seed);
        seeded_sources.insert(runs_[run].record.source);
      } else {
        unseeded_.push_back(run);
      }
      settings_[run].erase(name);
      layout_.runs[run].settings = settings_[run];
    }
    for (std::int64_t next = -1; const size_t run : unseeded_) {
      const ImportRecord& record = runs_[run].record;
      if (is_scored(run) && record.id.empty() && record.name.empty() &&
          seeded_sources.contains(record.source)) {
        throw InputError(
            fmt::format("{}: it has no {}, though other rows do. Fill that in "
                        "or, if the row is a total or "
                        "a mean, remove it",
                        record.place, name));
      }
      while (taken.contains(next)) --next;
      layout_.runs[run].seed = next--;
    }
  }

  /// False if a run that has no score also lacks a level.
  bool take_level(size_t run, ImportedAxis& axis) {
    const Json level = settings_[run].value(axis.name(), Json());
    if (level.is_null() && axis.parent != nullptr) {
      return std::ranges::count(
                 axis.parent_levels,
                 settings_[run].value(axis.parent->name, Json())) == 0;
    }
    layout_.runs[run].levels[axis.name()] = level;
    return !level.is_null() || axis.variable->is_sometimes_absent;
  }

  void place_runs(std::vector<ImportedAxis>& axes) {
    size_t hidden = 0;
    for (size_t run = 0; run < runs_.size(); ++run) {
      PlacedRun& placed = layout_.runs[run];
      if (!placed.shown) continue;
      placed.shown = std::ranges::all_of(
          axes, [&](ImportedAxis& axis) { return take_level(run, axis); });
      if (!placed.shown) ++hidden;
      if (!placed.shown || is_scored(run)) continue;
      for (ImportedAxis& axis : axes) {
        const auto level = placed.levels.find(axis.name());
        if (level != placed.levels.end() &&
            std::ranges::count(axis.levels, *level) == 0)
          axis.levels.push_back(*level);
      }
    }
    remark(hidden,
           "as they have neither a score nor the settings that are compared");
  }

  /// As an attempt that was retried does, such a run says nothing more.
  void hide_repeated_failures() {
    std::set<std::pair<std::int64_t, Json>> scored;
    for (size_t run = 0; run < runs_.size(); ++run) {
      if (is_scored(run))
        scored.emplace(layout_.runs[run].seed, layout_.runs[run].levels);
    }
    size_t hidden = 0;
    for (size_t run = 0; run < runs_.size(); ++run) {
      PlacedRun& placed = layout_.runs[run];
      if (!placed.shown || is_scored(run) ||
          !scored.contains({placed.seed, placed.levels}))
        continue;
      placed.shown = false;
      ++hidden;
    }
    remark(hidden,
           "as they failed where another run of that cell and seed finished");
  }

  void choose_design(const std::vector<ImportedAxis>& axes) {
    std::map<Json, std::multiset<std::int64_t>> seeds_by_cell;
    for (const PlacedRun& run : layout_.runs) {
      if (run.shown) seeds_by_cell[run.levels].insert(run.seed);
    }
    std::vector<Json> ran;
    bool alike = true;
    const auto& seeds = seeds_by_cell.begin()->second;
    for (const auto& [levels, own] : seeds_by_cell) {
      ran.push_back(levels);
      alike = alike && own == seeds;
    }
    layout_.cells = cells_to_fit(axes, ran, options_);
    if (layout_.cells.empty() && alike &&
        std::ranges::adjacent_find(seeds) == seeds.end())
      layout_.seeds.assign(seeds.begin(), seeds.end());
  }

  const std::vector<StudyRun>& runs_;
  const ImportOptions& options_;
  std::vector<Json> settings_;
  std::vector<size_t> unseeded_;
  Layout layout_;
};

}  // namespace

Layout lay_out(const std::vector<StudyRun>& runs,
               const ImportOptions& options) {
  return LayoutMaker(runs, options).make();
}

}  // namespace ablate::imports

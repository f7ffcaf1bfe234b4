#include "reports/paper/systems.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "common/errors.h"
#include "common/wording.h"
#include "reports/sections/wording.h"

namespace ablate::reports {
namespace {

Side side_of(const Results& results, const System& system, double sign) {
  Side side{.sign = sign};
  for (size_t axis = 0; axis < system.levels.size(); ++axis) {
    if (system.levels[axis] != kNoLevel &&
        results.axes[axis].role == Role::kCompared)
      side.choices.push_back({axis, system.levels[axis]});
  }
  return side;
}

bool has_mean(const Cell* cell) { return cell->selected && cell->score.mean; }

void note_gaps(System& system) {
  std::vector<std::string>& notes = system.standing.notes;
  const auto any = [&](const auto& holds) {
    return std::ranges::any_of(system.cells, holds);
  };
  if (auto lost = lost_runs(system.cells); !lost.empty())
    notes.push_back(std::move(lost));
  if (any([](auto* cell) { return !cell->selected && cell->score.mean; }))
    notes.emplace_back("Validation has not chosen its tuned settings.");
  if (any([](auto* cell) { return cell->state == "excluded"; })) {
    notes.emplace_back(system.cells.size() == 1
                           ? "Excluded from the study."
                           : "Some of its settings are excluded.");
  }
  if (system.cells.size() > 1) return;
  if (system.cells.front()->state == kNotRun) notes.emplace_back("Not run.");
  if (system.cells.front()->deterministic && has_mean(system.cells.front()))
    notes.emplace_back("It does not depend on the seed, so it has one result.");
}

/// The SD between runs of one setting, pooled over the settings.
void add_spread(const std::vector<Summary>& settings, Standing& standing) {
  double squares = 0;
  size_t freedom = 0;
  for (const Summary& scores : settings) {
    standing.runs += scores.n;
    squares +=
        std::pow(scores.sd.value_or(0), 2) * static_cast<double>(scores.n - 1);
    freedom += scores.n - 1;
  }
  if (freedom > 0)
    standing.sd = std::sqrt(squares / static_cast<double>(freedom));
}

/// By the levels of the averaged axes, the seeds whose results no mean has.
/// There are no seeds if the whole setting is left out.
using LeftOut = std::map<Levels, std::set<std::int64_t>>;

void add_spread_of(const std::vector<const Run*>& runs, const Results& results,
                   System& system, LeftOut& left_out) {
  const std::set<const Run*> used(runs.begin(), runs.end());
  std::vector<Summary> settings;
  for (const Cell* cell : system.cells) {
    if (!has_mean(cell)) continue;
    std::vector<double> scores;
    std::set<std::int64_t> seeds;
    for (const Run* run : cell->runs) {
      if (used.contains(run)) {
        scores.push_back(*run->score);
      } else if (run->score && !cell->deterministic) {
        seeds.insert(run->seed);
      }
    }
    Levels setting = keep_role(results, cell->levels, Role::kCompared);
    for (size_t axis = 0; axis < setting.size(); ++axis) {
      if (system.levels[axis] != kNoLevel) setting[axis] = kNoLevel;
    }
    if (scores.empty()) {
      left_out.try_emplace(setting);
      continue;
    }
    if (!seeds.empty()) left_out[setting].merge(seeds);
    if (cell->deterministic) scores.resize(1);
    settings.push_back(summarise(scores));
  }
  add_spread(settings, system.standing);
}

std::string left_out_sentence(const LeftOut& left_out, const Names& names) {
  std::vector<std::string> parts;
  for (const auto& [setting, seeds] : left_out) {
    std::string part = names.levels(setting);
    if (!seeds.empty()) {
      part =
          fmt::format("seed{} {}{}{}", seeds.size() > 1 ? "s" : "",
                      fmt::join(seeds, ", "), part.empty() ? "" : " of ", part);
    }
    if (!part.empty()) parts.push_back(std::move(part));
  }
  return parts.empty() ? ""
                       : fmt::format("All means leave out {}, which some lack.",
                                     some_of(parts));
}

/// Scores rank only if they are of the same tasks and the same tokens.
void add_cell_means(const std::vector<System*>& scored) {
  std::set<std::pair<size_t, std::uint32_t>> scales;
  for (System* system : scored) {
    const Cell& cell = *system->cells.front();
    system->standing.mean = cell.score.mean;
    add_spread({cell.score}, system->standing);
    for (const Run* run : cell.runs) {
      if (run->score) scales.emplace(run->tokenization, cell.same_tasks);
    }
  }
  for (System* system : scored) system->standing.ranks = scales.size() == 1;
}

/// A system that lost its weak settings must not rise above the others by it,
/// so all are averaged over the settings that every one of them has.
LeftOut add_averaged_means(const Results& results, const Estimator& estimator,
                           const std::vector<System*>& scored) {
  std::vector<Side> sides;
  sides.reserve(scored.size());
  for (const System* system : scored)
    sides.push_back(side_of(results, *system, 0));
  LeftOut left_out;
  for (size_t i = 0; i < scored.size(); ++i) {
    sides[i].sign = 1;
    const Estimate mean = estimator.estimate(sides);
    if (mean.delta)
      add_spread_of(estimator.runs_of(sides, i), results, *scored[i], left_out);
    sides[i].sign = 0;
    Standing& standing = scored[i]->standing;
    standing.mean = mean.delta;
    if (!mean.delta) {
      standing.notes.emplace_back(
          "The systems have too few results at the same settings for means "
          "that compare.");
    } else if (mean.fitted) {
      standing.notes.emplace_back(
          "A regression stands in for the settings that have not run.");
    }
  }
  return left_out;
}

void note_difference(const Standing& baseline, Standing& own) {
  Contrast& contrast = own.contrast;
  if (!own.mean || !baseline.mean) {
    contrast = {};
    return;
  }
  const Number delta = contrast.estimate.delta;
  if (!delta) {
    own.notes.emplace_back(
        contrast.omissions.identical.empty()
            ? "It has no runs that compare with the baseline's."
            : "These are the baseline's own runs.");
    return;
  }
  const double size = std::max(std::abs(*own.mean), std::abs(*baseline.mean));
  if (std::abs(*own.mean - *baseline.mean - *delta) > 1e-9 * size) {
    own.notes.emplace_back(
        "The difference uses all that it shares with the baseline, so is not "
        "that of the means.");
  }
  if (contrast.identical) {
    own.notes.emplace_back("Its results are identical to the baseline's.");
  } else if (!contrast.p_adjusted) {
    own.notes.emplace_back(
        "The difference is not tested: the runs give no measure of noise.");
  } else if (contrast.omissions.awaited > 0) {
    own.notes.emplace_back(
        "The test is provisional: runs await a start or retry.");
  } else if (contrast.provisional) {
    own.notes.emplace_back("The test is provisional: under three seeds.");
  }
}

void add_contrasts(const Results& results, const Estimator& estimator,
                   bool every_pair, std::vector<System>& systems) {
  const auto baseline = std::ranges::find_if(systems, &System::is_baseline);
  if (baseline == systems.end()) return;
  std::vector<Contrast> family;
  const auto add = [&](const System& one, const System& other) {
    record_comparison(
        estimator.compare(
            {side_of(results, one, 1), side_of(results, other, -1)}, {}),
        family.emplace_back());
  };
  std::vector<System*> others;
  for (System& system : systems) {
    if (system.is_baseline) continue;
    others.push_back(&system);
    add(system, *baseline);
  }
  for (size_t one = 0; every_pair && one < others.size(); ++one) {
    for (size_t other = 0; other < one; ++other)
      add(*others[one], *others[other]);
  }
  give_verdicts(family, results);
  Standing against = baseline->standing;
  // A hidden baseline has no mean here, but is still compared with.
  for (size_t i = 0; i < others.size(); ++i) {
    Standing& own = others[i]->standing;
    own.contrast = std::move(family[i]);
    if (!baseline->shown && own.mean)
      against.mean = *own.mean - own.contrast.estimate.delta.value_or(0);
    note_difference(against, own);
  }
}

}  // namespace

std::string lost_runs(std::span<const Cell* const> cells) {
  size_t all = 0;
  size_t kept = 0;
  std::map<std::string, size_t> lost;
  for (const Cell* cell : cells) {
    for (const Run* run : cell->runs) {
      ++all;
      if (run->state != "succeeded") {
        ++lost[state_words(run->state)];
      } else if (!run->score || run->same_tasks != cell->same_tasks) {
        ++lost["without this score"];
      } else {
        ++kept;
      }
    }
  }
  if (kept == all) return "";
  std::vector<std::string> causes;
  causes.reserve(lost.size());
  for (const auto& [cause, count] : lost)
    causes.push_back(fmt::format("{} {}", count, cause));
  return fmt::format("{} of {} {} a result: {}.", kept, count_of(all, "run"),
                     kept == 1 ? "has" : "have", listed(causes));
}

std::string some_of(const std::vector<std::string>& names) {
  constexpr size_t kMost = 6;
  const size_t count = std::min(names.size(), kMost);
  return fmt::format("{}{}", fmt::join(std::span(names).first(count), "; "),
                     count < names.size()
                         ? fmt::format("; and {} more", names.size() - count)
                         : "");
}

std::string add_means(const Results& results, const Estimator& estimator,
                      const Names& names, std::vector<System>& systems) {
  std::vector<System*> scored;
  bool averaged = false;
  for (System& system : systems) {
    if (!system.shown || std::ranges::none_of(system.cells, has_mean)) continue;
    scored.push_back(&system);
    averaged = averaged || system.cells.size() > 1;
  }
  if (averaged) {
    // The first side says which axes are averaged, so it must not lack any.
    std::ranges::stable_sort(scored, {}, [](const System* system) {
      return std::ranges::count(system->levels, kNoLevel);
    });
    return left_out_sentence(add_averaged_means(results, estimator, scored),
                             names);
  }
  add_cell_means(scored);
  return "";
}

void compare_systems(const Measure& measure, const Estimator& estimator,
                     const Names& names, bool every_pair,
                     std::vector<System>& systems) {
  const std::string left_out =
      add_means(measure.results(), estimator, names, systems);
  for (System& system : systems) {
    system.standing.is_baseline = system.is_baseline;
    if (!system.shown) continue;
    note_gaps(system);
    if (!left_out.empty()) system.standing.notes.push_back(left_out);
  }
  add_contrasts(measure.results(), estimator, every_pair, systems);
}

void compare_ratings(const Measure& measure, std::vector<System>& systems) {
  Number baseline;
  for (System& system : systems) {
    if (system.cells.size() > 1) {
      throw InputError(fmt::format(
          "ratings such as '{}' are of single cells, and are not averaged; "
          "name every axis in --rows, --columns or --where",
          measure.metric));
    }
    Standing& standing = system.standing;
    standing.is_baseline = system.is_baseline;
    const auto rated = measure.ratings.find(system.cells.front()->levels);
    if (rated == measure.ratings.end()) {
      standing.notes.emplace_back("Not rated.");
      continue;
    }
    standing.mean = rated->second.mean;
    standing.runs = rated->second.examples;
    if (system.is_baseline) baseline = standing.mean;
  }
  const size_t most = std::ranges::max(systems, {}, [](const System& system) {
                        return system.standing.runs;
                      }).standing.runs;
  for (System& system : systems) {
    Standing& own = system.standing;
    if (own.mean && own.runs < most) {
      own.notes.push_back(fmt::format("Rated on {}, and others on {}.",
                                      count_of(own.runs, "example"), most));
    }
    if (baseline && own.mean && !own.is_baseline)
      own.contrast.estimate.delta = *own.mean - *baseline;
  }
}

}  // namespace ablate::reports

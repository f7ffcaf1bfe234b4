#include "reports/stats/changes.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "reports/stats/chance_changes.h"
#include "reports/stats/matching.h"
#include "schema/counts.h"

namespace ablate::reports {
namespace {

/// Gains and losses that cancel leave rounding error behind.
constexpr double kSmallestGain = 1e-9;

struct Witness {
  double gain = 0;
  const Match* match = nullptr;
  size_t task = 0;
};

struct Tally {
  const ExampleSet* set = nullptr;
  size_t place = 0;
  double weighted_gain = 0;
  double weight = 0;
  size_t improved = 0;
  size_t worsened = 0;
  size_t matches = 0;
  Witness best;
  Witness worst;
  BlockGains blocks{};
  bool beyond_chance = false;

  double gain() const { return weighted_gain / weight; }
};

using Tallies = std::map<const ExampleSet*, std::vector<Tally>>;

void tally_task(const Match& match, size_t task, double weight, size_t block,
                Tallies& tallies) {
  const ScoredExamples* level = match[0]->tasks[task].examples.get();
  const ScoredExamples* baseline = match[1]->tasks[task].examples.get();
  if (level == nullptr || baseline == nullptr || level->set != baseline->set ||
      level->metric != baseline->metric) {
    return;
  }
  std::vector<double> own(level->terms.size());
  const auto loss_of = [&](const ScoredExamples& examples, size_t i) {
    for (size_t term = 0; term < own.size(); ++term)
      own[term] = examples.terms[term][i];
    return examples.metric->loss(own);
  };
  std::vector<Tally>& of_set = tallies[level->set.get()];
  of_set.resize(level->set->ids.size());
  for (size_t i = 0; i < of_set.size(); ++i) {
    const double gain = loss_of(*baseline, i) - loss_of(*level, i);
    Tally& tally = of_set[i];
    tally.set = level->set.get();
    tally.place = i;
    tally.weighted_gain += weight * gain;
    tally.blocks[block] += weight * gain;
    tally.weight += weight;
    ++tally.matches;
    if (gain > 0) ++tally.improved;
    if (gain < 0) ++tally.worsened;
    if (gain > tally.best.gain) tally.best = {gain, &match, task};
    if (gain < tally.worst.gain) tally.worst = {gain, &match, task};
  }
}

std::vector<ChangedExample> largest_changes(std::vector<const Tally*> tallies,
                                            size_t skip, size_t count) {
  std::ranges::sort(tallies, {}, [](const Tally* tally) {
    return std::tuple(!tally->beyond_chance, -std::abs(tally->gain()),
                      std::string_view(tally->set->task),
                      std::string_view(tally->set->ids[tally->place]));
  });
  std::vector<ChangedExample> changed;
  for (size_t i = skip; i < tallies.size() && changed.size() < count; ++i) {
    const Tally& tally = *tallies[i];
    const Witness& witness = tally.gain() > 0 ? tally.best : tally.worst;
    const auto answer = [&](size_t side) {
      const Run* run = (*witness.match)[side];
      return Answer{run, run->tasks[witness.task].examples->job};
    };
    changed.push_back({tally.set->task, tally.set->ids[tally.place],
                       tally.gain(), tally.improved, tally.worsened,
                       tally.matches, answer(0), answer(1),
                       tally.beyond_chance});
  }
  return changed;
}

using WeightedMatches = std::vector<std::pair<Match, double>>;

/// Runs that have no partners are lined up in grid order, and one that weighs
/// more meets several. Each side's mean stays what it is.
WeightedMatches lined_up(const Sample& sample,
                         const SampledComparison& comparison) {
  std::array<std::vector<Weighted>, 2> sides;
  for (size_t side = 0; side < sides.size(); ++side) {
    for (const auto& [place, weight] : comparison.sides[side].observed) {
      const std::vector<const Run*>& runs = sample.observations()[place].runs;
      for (const Run* run : runs)
        sides[side].push_back({run, weight / static_cast<double>(runs.size())});
    }
  }
  WeightedMatches matches;
  auto level = sides[0].begin();
  auto baseline = sides[1].begin();
  while (level != sides[0].end() && baseline != sides[1].end()) {
    const double weight = std::min(level->weight, baseline->weight);
    matches.emplace_back(Match{level->run, baseline->run}, weight);
    for (auto* side : {&level, &baseline}) {
      (*side)->weight -= weight;
      if ((*side)->weight < kSmallestGain) ++*side;
    }
  }
  return matches;
}

WeightedMatches matches_of(const Analysis& analysis, const Contrast& contrast) {
  const Group& group = analysis.groups[contrast.group];
  const Pairing pairing(*analysis.results, group);
  const std::vector<Side> sides =
      difference(contrast.axis, contrast.level, contrast.baseline);
  if (!analysis.results->design.matched()) {
    const Sample sample(pairing, group, std::nullopt);
    return lined_up(sample, sample.compare(sides));
  }
  WeightedMatches matches;
  for_each_match(match(pairing, sides), [&](const Match& runs, double weight) {
    matches.emplace_back(runs, weight);
  });
  return matches;
}

/// For each match, one of some blocks that share as few seeds as they can: the
/// blocks follow the seeds of the side that has fewer.
std::vector<size_t> blocks_of(const WeightedMatches& matches) {
  std::array<std::map<std::int64_t, size_t>, 2> seeds;
  for (const auto& [match, weight] : matches) {
    for (size_t side = 0; side < seeds.size(); ++side)
      seeds[side].try_emplace(match[side]->seed, seeds[side].size());
  }
  const size_t side = seeds[1].size() < seeds[0].size() ? 1 : 0;
  std::vector<size_t> blocks;
  blocks.reserve(matches.size());
  for (const auto& [match, weight] : matches)
    blocks.push_back(seeds[side][match[side]->seed] % kMostBlocks);
  return blocks;
}

/// Returns how many of those that it marks are expected by chance.
double mark_beyond_chance(Tallies& tallies, size_t blocks) {
  std::vector<const BlockGains*> gains;
  for (const auto& [set, of_set] : tallies) {
    for (const Tally& tally : of_set) {
      if (tally.improved + tally.worsened > 0) gains.push_back(&tally.blocks);
    }
  }
  const ChanceFilter filter(gains, blocks);
  for (auto& [set, of_set] : tallies) {
    for (Tally& tally : of_set)
      tally.beyond_chance = filter.passes(tally.blocks);
  }
  return filter.by_chance();
}

}  // namespace

Changes changed_examples(const Analysis& analysis, size_t contrast, size_t skip,
                         size_t count) {
  Changes changes{.contrast = contrast};
  const Contrast& chosen = analysis.contrasts.at(contrast);
  if (!chosen.estimate.noise.example_variance &&
      !analysis.results->design.matched()) {
    return changes;
  }
  const WeightedMatches matches = matches_of(analysis, chosen);
  const std::vector<size_t> blocks = blocks_of(matches);
  Tallies tallies;
  size_t last_block = 0;
  for (size_t i = 0; i < matches.size(); ++i) {
    const auto& [match, weight] = matches[i];
    const size_t tasks =
        std::min(match[0]->tasks.size(), match[1]->tasks.size());
    for (size_t task = 0; task < tasks; ++task)
      tally_task(match, task, weight, blocks[i], tallies);
    last_block = std::max(last_block, blocks[i]);
  }
  if (last_block > 0)
    changes.by_chance = mark_beyond_chance(tallies, last_block + 1);
  std::vector<const Tally*> fixed;
  std::vector<const Tally*> broken;
  for (const auto& [set, of_set] : tallies) {
    changes.compared += of_set.size();
    for (const Tally& tally : of_set) {
      if (tally.gain() > kSmallestGain) fixed.push_back(&tally);
      if (tally.gain() < -kSmallestGain) broken.push_back(&tally);
    }
  }
  const auto counts = [&](const Tally* tally) {
    return tally->beyond_chance || !changes.by_chance;
  };
  changes.total_better = fixed.size();
  changes.total_worse = broken.size();
  changes.total_fixed = std::ranges::count_if(fixed, counts);
  changes.total_broken = std::ranges::count_if(broken, counts);
  changes.fixed = largest_changes(std::move(fixed), skip, count);
  changes.broken = largest_changes(std::move(broken), skip, count);
  return changes;
}

}  // namespace ablate::reports

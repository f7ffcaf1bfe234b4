#include "reports/stats/unmatched_estimate.h"

#include <cmath>
#include <set>

namespace ablate::reports {
namespace {

/// Weights that cancel leave rounding error behind.
constexpr double kNoWeight = 1e-12;

/// More cells of one run than this have residuals enough to speak for
/// themselves.
constexpr size_t kMostSpokenFor = 2;

// The kinds of cluster.
constexpr int kSeed = 0;
constexpr int kCell = 1;
constexpr int kSeedWithinCells = 2;

std::vector<size_t> axes_named(const Side& side) {
  std::vector<size_t> axes;
  axes.reserve(side.choices.size());
  for (const Choice& choice : side.choices) axes.push_back(choice.axis);
  std::ranges::sort(axes);
  return axes;
}

/// Lee's bounds, for normal noise: a side whose runs diverged may have lost its
/// worst, and only its luck would then put it ahead. Equal losses need not
/// cancel, as one side's worst may be far worse than the other's.
void allow_for_divergence(const std::vector<Side>& sides,
                          const SampledComparison& comparison, double run_sd,
                          bool maximise, Noise& noise) {
  for (size_t side = 0; side < sides.size(); ++side) {
    const double sign = sides[side].sign;
    if (sign == 0) continue;
    const SampledSide& own = comparison.sides[side];
    const double lost = static_cast<double>(own.diverged) /
                        static_cast<double>(own.scored + own.diverged);
    ((sign > 0) == maximise ? noise.overstated : noise.understated) +=
        std::abs(sign) * run_sd * rise_without_worst(lost);
  }
}

}  // namespace

UnmatchedEstimator::UnmatchedEstimator(const Pairing& pairing,
                                       const Group& group,
                                       const Bootstrap& bootstrap,
                                       const TaskChoice& task)
    : results_(pairing.results()),
      bootstrap_(bootstrap),
      task_(task),
      sample_(pairing, group, task),
      terms_(results_, group, sample_.observations().size()),
      one_seed_(share_one_seed(sample_.observations())) {
  boost::unordered_flat_map<std::int64_t, const Cell*> first_with;
  for (const Observation& seen : sample_.observations()) {
    if (seen.has_one_seed()) continue;
    for (size_t i = 0; i < seen.runs.size(); ++i) {
      within_cells_.value += std::pow(seen.scores[i] - seen.mean, 2);
      repeats_share_seeds_ |=
          first_with.try_emplace(seen.runs[i]->seed, seen.cell).first->second !=
          seen.cell;
    }
    within_cells_.freedom += static_cast<double>(seen.runs.size()) - 1;
  }
  if (within_cells_.freedom > 0) within_cells_.value /= within_cells_.freedom;
}

/// Null unless it leaves residuals by which to judge it.
const CellModel* UnmatchedEstimator::model_with(
    const std::vector<size_t>& axes) const {
  Terms terms = terms_;
  const bool richer = terms.add(axes);
  const auto [entry, is_new] =
      models_.try_emplace(richer ? axes : std::vector<size_t>());
  std::optional<CellModel>& model = entry->second;
  const size_t observed = sample_.observations().size();
  if (is_new && terms.columns() <= CellModel::kMostColumns &&
      (!richer || terms.columns() < 2 * observed)) {
    model.emplace(std::move(terms), sample_.observations());
    if (model->fit().degrees_of_freedom() == 0) model.reset();
  }
  return model ? &*model : nullptr;
}

/// Adds the model's value for the cells wanted, less its value for the cells
/// that stand in for them. Returns false if that is not determined.
bool UnmatchedEstimator::adjust(const CellModel& model,
                                const SampledComparison& comparison,
                                Shares& shares) const {
  std::vector<WeightedCell> gap = comparison.cells;
  for (const auto& [place, share] : shares)
    gap.push_back({sample_.observations()[place].cell, -share.weight});
  const auto weights = model.weights_for(gap);
  for (size_t place = 0; weights && place < weights->size(); ++place)
    shares[place].weight += (*weights)[place];
  return weights.has_value();
}

void UnmatchedEstimator::add_within_cell(const Observation& seen,
                                         const Share& share, int kind,
                                         ClusteredNoise& noise) {
  const auto runs = static_cast<double>(seen.runs.size());
  for (size_t i = 0; i < seen.runs.size(); ++i) {
    const std::int64_t seed = seen.runs[i]->seed;
    const auto alike =
        std::ranges::equal_range(seen.runs, seed, {}, &Run::seed);
    const double freedom = 1 - (static_cast<double>(alike.size()) / runs);
    noise.add({kind, seed},
              {.levels = &seen.cell->levels,
               .side = share.side,
               .weight = share.weight / runs,
               .residual = (seen.scores[i] - seen.mean) / std::sqrt(freedom),
               .freedom = freedom});
  }
}

/// On a side where nearly all cells have several seeds, those speak for the
/// others, whose residuals would also hold whatever the model lacks.
UnmatchedEstimator::Shares UnmatchedEstimator::speaking_for_lone_runs(
    Shares shares) const {
  struct Part {
    size_t cells = 0;
    double variance = 0;  // If each run had a variance of one.
  };
  std::map<size_t, Part> lone;
  std::map<size_t, Part> repeated;
  for (const auto& [place, share] : shares) {
    const Observation& seen = sample_.observations()[place];
    if (seen.cell->deterministic) continue;
    Part& part = (seen.has_one_seed() ? lone : repeated)[share.side];
    ++part.cells;
    part.variance +=
        share.weight * share.weight / static_cast<double>(seen.runs.size());
  }
  for (auto& [place, share] : shares) {
    const Part& few = lone[share.side];
    const Part& many = repeated[share.side];
    if (few.cells > kMostSpokenFor || many.cells <= few.cells) continue;
    share.weight *= sample_.observations()[place].has_one_seed()
                        ? 0
                        : std::sqrt(1 + (few.variance / many.variance));
  }
  std::erase_if(shares,
                [](const auto& entry) { return entry.second.weight == 0; });
  return shares;
}

/// Where every cell of the comparison has a result, only seeds add noise, and a
/// cell's own runs show how much if it has several. Otherwise the choice of
/// cells adds noise as well, and the model's residuals hold both.
std::optional<ClusteredNoise::Variance> UnmatchedEstimator::seed_variance(
    const Shares& shares, bool complete,
    const std::vector<size_t>& axes) const {
  if (complete && one_seed_) return std::nullopt;
  ClusteredNoise noise;
  const CellModel* model = nullptr;
  for (const auto& [place, share] :
       complete ? speaking_for_lone_runs(shares) : shares) {
    const Observation& seen = sample_.observations()[place];
    if (complete && seen.cell->deterministic) continue;
    if (!seen.has_one_seed() && (complete || repeats_share_seeds_))
      add_within_cell(seen, share, complete ? kSeed : kSeedWithinCells, noise);
    if (complete && !seen.has_one_seed()) continue;

    if (model == nullptr) model = model_with(axes);
    if (model == nullptr) model = model_with({});
    const auto [residual, freedom] = model != nullptr
                                         ? model->fit().residuals()[place]
                                         : LeastSquares::Residual{};
    const bool by_seed =
        !one_seed_ && seen.has_one_seed() && !seen.cell->deterministic;
    noise.add(by_seed ? ClusteredNoise::Cluster(kSeed, seen.runs[0]->seed)
                      : ClusteredNoise::Cluster(kCell, place),
              {&seen.cell->levels, share.side, share.weight,
               static_cast<double>(seen.runs.size()), residual, freedom});
  }
  if (model == nullptr) return noise.variance(within_cells_);
  const auto freedom = static_cast<double>(model->fit().degrees_of_freedom());
  return noise.variance(
      {model->fit().residual_sum_of_squares() / freedom, freedom});
}

/// On any side. A deterministic cell needs no seeds, unless all cells are so.
size_t UnmatchedEstimator::fewest_seeds(
    const SampledComparison& comparison) const {
  std::set<std::pair<bool, size_t>> by_side;
  for (const SampledSide& side : comparison.sides) {
    std::vector<std::int64_t> seeds;
    bool deterministic = true;
    for (const auto& [place, weight] : side.observed) {
      const Observation& seen = sample_.observations()[place];
      deterministic = deterministic && seen.cell->deterministic;
      for (const Run* run :
           seen.cell->deterministic ? seen.cell->runs : seen.runs)
        seeds.push_back(run->seed);
    }
    std::ranges::sort(seeds);
    seeds.erase(std::ranges::unique(seeds).begin(), seeds.end());
    if (!seeds.empty()) by_side.emplace(deterministic, seeds.size());
  }
  return by_side.begin()->second;
}

Estimate UnmatchedEstimator::estimate(
    const std::vector<Side>& sides, const SampledComparison& comparison) const {
  Estimate found;
  found.fitted = !comparison.complete;
  Shares shares;
  for (size_t side = 0; side < sides.size(); ++side) {
    const SampledSide& own = comparison.sides[side];
    found.runs += own.scored;
    if (sides[side].sign != 0 && own.observed.empty())
      found.inseparable = !comparison.cells.empty();
    for (const auto& [place, weight] : own.observed)
      shares[place] = {sides[side].sign * weight, side};
  }
  if (shares.empty() || found.inseparable) return found;
  const std::vector<Observation>& observations = sample_.observations();
  const Run& first = *observations[shares.begin()->first].runs[0];
  found.examples_differ = std::ranges::any_of(shares, [&](const auto& entry) {
    return observations[entry.first].runs[0]->same_examples !=
           first.same_examples;
  });

  const std::vector<size_t> axes = axes_named(sides.front());
  if (!comparison.complete) {
    const CellModel* model = model_with(axes);
    found.inseparable = model == nullptr || !adjust(*model, comparison, shares);
    if (found.inseparable) return found;
  }
  std::erase_if(shares, [](const auto& entry) {
    return std::abs(entry.second.weight) < kNoWeight;
  });
  double delta = 0;
  std::vector<Weighted> terms;
  for (const auto& [place, share] : shares) {
    const Observation& seen = observations[place];
    delta += share.weight * seen.mean;
    for (const Run* run : seen.runs)
      terms.push_back(
          {run, share.weight / static_cast<double>(seen.runs.size())});
  }
  if (!std::isfinite(delta)) return found;
  found.delta = delta;

  Noise& noise = found.noise;
  noise.look = results_.design.look();
  noise.seeds = fewest_seeds(comparison);
  if (const auto variance = seed_variance(shares, comparison.complete, axes)) {
    noise.seed_variance = variance->value;
    noise.seed_freedom = variance->freedom;
    noise.skewness = variance->skewness;
    double squares = 0;
    for (const auto& [run, weight] : terms) squares += weight * weight;
    allow_for_divergence(sides, comparison,
                         std::sqrt(variance->value / squares),
                         results_.maximise, noise);
  }
  add_interval(terms, bootstrap_, task_, found);
  return found;
}

}  // namespace ablate::reports

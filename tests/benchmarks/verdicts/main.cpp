// How often verdicts are wrong, and how often real effects are found, in seeded
// simulations that go through the product's own analysis.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/stats/analysis.h"
#include "tests/benchmarks/scoreboard.h"
#include "tests/reports/fixtures/simulation.h"

namespace ablate::reports {
namespace {

using fixtures::Simulation;

constexpr int kTwoCellTrials = 10000;
constexpr int kNullTrials = 2000;
constexpr int kPowerTrials = 200;
constexpr double kMostFalse = 7;
constexpr double kLeastPower = 90;

/// All in percent.
struct Rates {
  std::vector<double> decided;  // By axis: studies with any better or worse.
  std::vector<double> found;    // By axis: its last level beats its baseline.
  double interactions = 0;
  double run_sd = 0;
};

double mean_variance(const Analysis& analysis) {
  std::vector<double> variances;
  for (const Cell& cell : analysis.cells) {
    if (cell.score.sd) variances.push_back(std::pow(*cell.score.sd, 2));
  }
  return summarise(variances).mean.value_or(0);
}

Rates measure(const Simulation& simulation, int trials) {
  std::seed_seq seed{simulation.seeds, trials};
  std::mt19937_64 random(seed);
  const size_t axes = simulation.levels.size();
  const double share = 100.0 / trials;
  Rates rates{std::vector<double>(axes), std::vector<double>(axes)};
  double variance = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const Analysis analysis = analyse(fixtures::simulate(simulation, random));
    std::vector<bool> decided(axes);
    for (const Contrast& contrast : analysis.contrasts) {
      if (contrast.decided()) decided[contrast.axis] = true;
      if (contrast.verdict == Verdict::kBetter && contrast.baseline == 0 &&
          contrast.level + 1 == simulation.levels[contrast.axis]) {
        rates.found[contrast.axis] += share;
      }
    }
    for (size_t axis = 0; axis < axes; ++axis) {
      if (decided[axis]) rates.decided[axis] += share;
    }
    if (std::ranges::any_of(analysis.interactions, &Interaction::holds)) {
      rates.interactions += share;
    }
    variance += mean_variance(analysis) / trials;
  }
  rates.run_sd = 100 * std::sqrt(variance);
  return rates;
}

void false_verdicts(Scoreboard& board, const std::string& grid,
                    const Simulation& simulation) {
  const bool one_axis = simulation.levels.size() == 1;
  const Rates rates =
      measure(simulation, one_axis ? kTwoCellTrials : kNullTrials);
  const std::string name =
      fmt::format("{}, {} seeds: ", grid, simulation.seeds);
  Scoreboard::note(name + "run-to-run SD", rates.run_sd, "points");
  board.at_most(name + "false verdicts, worst axis",
                std::ranges::max(rates.decided), kMostFalse, "%");
  if (!one_axis)
    board.at_most(name + "false interactions", rates.interactions, kMostFalse,
                  "%");
}

/// The interval is least accurate when seeds and documents add noise that is
/// wholly separate, and the seeds add several times more.
void least_favourable() {
  const Rates rates =
      measure({.levels = {2}, .taste = 0.06, .luck = 0}, kTwoCellTrials);
  Scoreboard::note("two cells, 3 seeds, least favourable noise: false verdicts",
                   rates.decided[0], "%");
}

/// Adapter, model, precision, format and training. The last level of each but
/// precision is two points better, and the first model diverges in fp16.
void power(Scoreboard& board) {
  constexpr size_t kModel = 1;
  constexpr size_t kPrecision = 2;
  Simulation simulation{
      .levels = {3, 3, 2, 4, 2}, .documents = 500, .run_sd = 0.008};
  simulation.effect = [&](const Levels& levels) -> Number {
    if (levels[kModel] == 0 && levels[kPrecision] == 1) return std::nullopt;
    double effect = 0;
    for (size_t axis = 0; axis < levels.size(); ++axis) {
      if (axis != kPrecision && levels[axis] + 1 == simulation.levels[axis])
        effect += 0.02;
    }
    return effect;
  };
  Rates rates = measure(simulation, kPowerTrials);
  Scoreboard::note("144 cells: run-to-run SD", rates.run_sd, "points");
  Scoreboard::note("144 cells: a precision effect that is not there",
                   rates.decided[kPrecision], "%");
  rates.found.erase(rates.found.begin() + kPrecision);
  board.at_least("144 cells: 2 points found, worst axis",
                 std::ranges::min(rates.found), kLeastPower, "%");
}

void simulate_all(Scoreboard& board) {
  power(board);
  for (const int seeds : {3, 5}) {
    Simulation grid{.levels = {3, 2, 2, 2, 2}, .seeds = seeds};
    false_verdicts(board, "five axes", grid);
    grid.lost_share = 0.15;
    grid.effect = [](const Levels& levels) {
      return levels[0] == 0 && levels[1] == 1 ? Number() : Number(0);
    };
    false_verdicts(board, "missing runs", grid);
  }
  for (const int seeds : {3, 5})
    false_verdicts(board, "two cells", {.levels = {2}, .seeds = seeds});
  least_favourable();
}

}  // namespace
}  // namespace ablate::reports

int main() { return ablate::Scoreboard::run(ablate::reports::simulate_all); }

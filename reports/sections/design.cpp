#include "reports/sections/design.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "reports/render/numbers.h"
#include "reports/sections/wording.h"

namespace ablate::reports {
namespace {

size_t distinct_seeds(const Results& results) {
  std::set<std::int64_t> seeds;
  for (const Run& run : results.runs) seeds.insert(run.seed);
  return seeds.size();
}

bool any_estimate(const Analysis& analysis,
                  const std::function<bool(const Estimate&)>& holds) {
  return std::ranges::any_of(analysis.contrasts, holds, &Contrast::estimate);
}

bool allows_for_divergence(const Estimate& estimate) {
  return estimate.noise.overstated + estimate.noise.understated > 0;
}

std::string model_phrase(const Analysis& analysis) {
  std::string text = "a least-squares fit of the main effects";
  if (analysis.groups_with_interactions == 0) return text;
  text += " and two-way interactions";
  if (analysis.groups_with_interactions < analysis.groups.size())
    text += " (the latter where the runs sufficed)";
  return text;
}

std::string seed_variance_phrase(const Analysis& analysis) {
  if (analysis.results->design.matched()) {
    return "a delete-one-seed jackknife (but no less than the pairs' own "
           "variances imply)";
  }
  const bool fitted = any_estimate(analysis, &Estimate::fitted);
  const bool single = std::ranges::any_of(analysis.cells, [](const Cell& cell) {
    return cell.selected && cell.score.n == 1 && !cell.deterministic;
  });
  std::string about = "each configuration's mean";
  if (fitted) {
    about = "that fit";
  } else if (repeats_of(analysis) == 1) {
    about = model_phrase(analysis);
  } else if (single) {
    about += " or, for those with one run, " + model_phrase(analysis);
  }
  return "the residuals about " + about + " (CR2, clustered by seed)";
}

}  // namespace

size_t cells_in_grid(const Analysis& analysis) {
  return std::max(analysis.results->design.cells.size(),
                  cells_with_runs(analysis));
}

size_t cells_with_runs(const Analysis& analysis) {
  return static_cast<size_t>(std::ranges::count_if(
      analysis.cells, [](const Cell& cell) { return !cell.runs.empty(); }));
}

size_t repeats_of(const Analysis& analysis) {
  size_t most = 0;
  for (const Cell& cell : analysis.cells)
    most = std::max(most, cell.runs.size());
  return most;
}

std::string design_phrase(const Analysis& analysis) {
  const Results& results = *analysis.results;
  const size_t ran = cells_with_runs(analysis);
  const std::string grid = count_of(cells_in_grid(analysis), "configuration");
  if (results.design.matched())
    return grid + " with " + count_of(results.seeds.size(), "seed");
  const size_t runs = results.runs.size();
  const size_t seeds = distinct_seeds(results);
  return fmt::format(
      "{} in {} ({})",
      ran < cells_in_grid(analysis)
          ? fmt::format(
                "{}{} of {}",
                results.design.imported ? "" : "a random, balanced sample of ",
                ran, grid)
          : grid,
      count_of(runs, "run"),
      seeds == runs ? "each with a seed of its own"
                    : count_of(seeds, "seed") + " in all");
}

std::string effects_method(const Analysis& analysis) {
  const std::string effects =
      " The effects of " +
      listed(axis_names(*analysis.results, Role::kCompared)) +
      " are mean differences over pairs of configurations that differ in " +
      (analysis.results->design.imported ? "no other of these factors"
                                         : "nothing else");
  const std::string left_out =
      "; pairs without a result on the same tasks were left out.";
  if (analysis.results->design.matched())
    return effects + ", on the seeds that both finished" + left_out;
  if (!any_estimate(analysis, &Estimate::fitted)) return effects + left_out;
  return effects + ", estimated from the configurations that ran by " +
         model_phrase(analysis) +
         "; pairs with a configuration that failed or was excluded were left "
         "out.";
}

std::string interval_method(const Analysis& analysis) {
  size_t examples = 0;
  for (const Contrast& contrast : analysis.contrasts)
    examples = std::max(examples, contrast.estimate.noise.examples);
  std::vector<std::string> sources;
  if (any_estimate(analysis, [](const Estimate& estimate) {
        return estimate.noise.seed_variance.has_value();
      })) {
    sources.push_back(seed_variance_phrase(analysis));
  }
  if (examples > 0) {
    sources.push_back(
        fmt::format("a bootstrap over the {} {} {}s ({} resamples, shared "
                    "by all runs and stratified by task)",
                    examples, analysis.results->split,
                    analysis.results->resampled, Bootstrap::kResamples));
  }
  if (sources.empty()) return " No interval could be computed.";
  std::string text =
      " Intervals are 95% Student t intervals, with the variance from " +
      listed(sources) +
      (sources.size() > 1 ? ", and Cochran and Cox's weighted t." : ".");
  if (any_estimate(analysis, [](const Estimate& estimate) {
        return estimate.noise.skewness != 0;
      })) {
    text += " One side was lengthened by Johnson's correction for skewness.";
  }
  if (any_estimate(analysis, allows_for_divergence)) {
    text +=
        " Where runs diverged, they were widened as if a level had lost its "
        "worst runs (Lee's bounds).";
  }
  text +=
      " P-values have Holm's correction within each axis and over all "
      "interactions.";
  if (const size_t look = analysis.results->design.look(); look > 1) {
    text += fmt::format(
        " Runs were added after {} at the results, so intervals and p-values "
        "are adjusted to a level of {} in place of 5% (look k spends "
        "1%/(k(k − 1)) after a first at 5%).",
        count_of(look - 1, "earlier look"), look_level(look));
  }
  return text;
}

std::string look_level(size_t look) {
  return fmt::format("{:.2g}%", 100 * kSignificance / look_penalty(look));
}

std::vector<std::string> design_notes(const Analysis& analysis) {
  std::vector<std::string> notes;
  if (const size_t look = analysis.results->design.look(); look > 1) {
    notes.push_back(fmt::format(
        "The study was given more runs after it had results, so this is look "
        "{}. Each look is another chance of a false verdict; to pay for it, "
        "intervals and p-values are adjusted to a level of {} in place of 5%.",
        look, look_level(look)));
  }
  if (any_estimate(analysis, allows_for_divergence)) {
    notes.emplace_back(
        "A level whose runs diverged may have lost its worst ones, so its "
        "intervals reach further on the side that is against it.");
  }
  return notes;
}

}  // namespace ablate::reports

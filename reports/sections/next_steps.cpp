#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/render/numbers.h"
#include "reports/sections/design.h"
#include "reports/sections/gaps.h"
#include "reports/sections/interactions.h"
#include "reports/sections/sections.h"
#include "reports/stats/scarce_levels.h"

namespace ablate::reports {
namespace {

constexpr size_t kMostSteps = 20;
constexpr size_t kSeedsForAVerdict = 3;

double seconds_for_runs(const Results& results, size_t runs) {
  size_t ended = 0;
  for (const Run& run : results.runs) ended += is_pending(run.state) ? 0 : 1;
  return results.seconds * static_cast<double>(runs) /
         static_cast<double>(std::max<size_t>(ended, 1));
}

/// The budget that makes this many runs in all, in the study's own unit.
std::string budget_for(const Report& report, size_t runs) {
  if (!report.budget_of_time) return fmt::format("budget: {}", runs);
  const double seconds = seconds_for_runs(report.results(), runs);
  constexpr std::pair<char, double> kUnits[] = {{'h', 3600}, {'m', 60}};
  for (const auto& [letter, length] : kUnits) {
    if (seconds >= 10 * length)
      return fmt::format("budget: {:.0f}{}", std::ceil(seconds / length),
                         letter);
  }
  return fmt::format("budget: {:.0f}s", std::max(1.0, std::ceil(seconds)));
}

/// Empty if no run's time is known.
std::string cost_phrase(const Results& results, double seconds) {
  if (results.design.imported && results.seconds == 0) return "";
  return fmt::format(", at about {} of job time", duration_text(seconds));
}

/// A larger study, as its file would ask for it.
struct Growth {
  std::string words;
  size_t more_runs = 0;
};

/// What it takes for a comparison that has `seeds` to get `more`.
Growth growth_for(const Report& report, size_t seeds, size_t more) {
  const Analysis& analysis = report.analysis;
  const Results& results = *analysis.results;
  const auto extra = [&](size_t now) {
    return ((now * more) + seeds - 1) / seeds;
  };
  const size_t runs = results.runs.size();
  if (results.design.imported && !results.design.matched())
    return {count_of(extra(runs), "more run"), extra(runs)};
  if (results.design.kind == Design::Kind::kBudget) {
    return {fmt::format("{} ({})", count_of(extra(runs), "more run"),
                        budget_for(report, runs + extra(runs))),
            extra(runs)};
  }
  const size_t cells = cells_with_runs(analysis);
  if (results.design.matched())
    return {count_of(more, "more seed"), more * cells};
  const size_t repeats = repeats_of(analysis);
  return {fmt::format("{} (repeats: {})",
                      count_of(extra(repeats) * cells, "more run"),
                      repeats + extra(repeats)),
          extra(repeats) * cells};
}

bool is_practical(const Remedy& remedy) {
  return remedy.more_seeds + remedy.more_examples > 0;
}

std::string remedy_phrase(const Report& report, const Remedy& remedy,
                          const Noise& noise, const std::string& gain) {
  const Results& results = report.results();
  std::vector<std::string> more;
  double seconds = 0;
  if (remedy.more_seeds > 0) {
    const Growth growth = growth_for(report, noise.seeds, remedy.more_seeds);
    more.push_back(growth.words);
    seconds += seconds_for_runs(results, growth.more_runs);
  }
  if (remedy.more_examples > 0) {
    more.push_back(count_of(remedy.more_examples,
                            "more " + results.split + " " + results.resampled));
    // Other test data means scoring every run again, and new seeds on all of
    // it.
    const auto ratio = [](size_t part, size_t whole) {
      return static_cast<double>(part) / static_cast<double>(whole);
    };
    seconds += results.scoring_seconds *
               (1 + (ratio(remedy.more_examples, noise.examples) *
                     ratio(noise.seeds + remedy.more_seeds, noise.seeds)));
  }
  return fmt::format("About {} would {}{}{}.", listed(more), gain,
                     cost_phrase(results, seconds),
                     results.design.matched() ? " for the whole grid" : "");
}

/// For a difference that no practical study would settle if it is as measured.
/// It may be far larger than that, so the aim is to halve what it could be.
std::string narrowing_phrase(const Report& report, const Wording& words,
                             const Contrast& contrast, const Noise& noise) {
  const Estimate& estimate = contrast.estimate;
  const double largest = std::max(-*estimate.low, *estimate.high);
  const auto size = [&](double value) {
    return words.with_unit(words.difference(value, estimate));
  };
  const Remedy remedy =
      remedy_for(*estimate.delta, noise, largest / 2, contrast.tests);
  return fmt::format(
      "The interval allows a difference of up to {}. {}{}", size(largest),
      is_practical(remedy)
          ? remedy_phrase(report, remedy, noise,
                          "show whether it is within ±" + size(largest / 2))
          : "No practical number of runs would halve that.",
      report.results().margin ? ""
                              : " A margin would let it count as equivalent.");
}

/// Empty unless a budget has left some level far behind the others.
std::string scarce_step(const Report& report, const Wording& words) {
  // A balanced draw may leave a level a few runs short.
  constexpr size_t kLeastShortfall = 6;
  const Analysis& analysis = report.analysis;
  const Results& results = report.results();
  if (results.design.kind != Design::Kind::kBudget || results.design.imported ||
      std::ranges::any_of(results.runs, is_pending, &Run::state))
    return "";
  std::vector<std::string> parts;
  size_t runs = results.runs.size();
  size_t candidates = 1;
  for (const Axis& axis : results.axes) {
    if (axis.role == Role::kTuned) candidates *= axis.levels.size();
  }
  for (size_t group = 0; group < analysis.groups.size(); ++group) {
    for (const auto& [choice, has, share] :
         scarce_levels(results, analysis.groups[group])) {
      if (share < has + kLeastShortfall) continue;
      runs += (share - has) * candidates;
      parts.push_back(fmt::format(
          "{} has {} where its share is {}",
          words.within(words.level(choice.axis, choice.level), group),
          count_of(has, "run"), share));
    }
  }
  if (parts.empty()) return "";
  return fmt::format(
      "{}. Once a level can be estimated, it weighs as much as any other in "
      "the "
      "other axes' effects, so its few runs widen their intervals. Try {}.",
      listed_briefly(parts), budget_for(report, runs));
}

/// Empty unless some verdict is provisional for want of seeds.
std::string provisional_step(const Report& report) {
  const Analysis& analysis = report.analysis;
  const Results& results = *analysis.results;
  size_t fewest = kSeedsForAVerdict;
  for (const Contrast& contrast : analysis.contrasts) {
    if (contrast.estimate.delta && contrast.has_few_seeds())
      fewest = std::min({fewest, contrast.estimate.noise.seeds, size_t{2}});
  }
  if (fewest == kSeedsForAVerdict) return "";
  const bool matched = results.design.matched();
  const bool waiting = std::ranges::any_of(analysis.cells, &Cell::unresolved);
  if (matched ? results.seeds.size() >= kSeedsForAVerdict : waiting) {
    if (results.design.imported)
      return "Some verdicts are provisional, because fewer than three seeds "
             "have a score on both sides.";
    return "Some verdicts are provisional, because fewer than three seeds "
           "finished on both sides. Let the rest finish, or retry those that "
           "failed.";
  }
  const size_t seeds = matched ? results.seeds.size() : fewest;
  const size_t more = kSeedsForAVerdict - seeds;
  const Growth growth = growth_for(report, seeds, more);
  return fmt::format(
      "{} provisional until {} three seeds. Add {}{}.",
      matched ? "Every verdict is" : "Some verdicts are",
      matched ? "there are" : "each level has",
      matched ? count_of(more, "seed") : growth.words,
      cost_phrase(results, seconds_for_runs(results, growth.more_runs)));
}

/// Empty unless some comparison cannot be separated from the others.
std::string inseparable_step(const Report& report) {
  const Analysis& analysis = report.analysis;
  const auto count = static_cast<size_t>(std::ranges::count_if(
      analysis.contrasts,
      [](const Contrast& contrast) { return contrast.estimate.inseparable; }));
  if (count == 0) return "";
  const Results& results = *analysis.results;
  std::string text = fmt::format("The runs cannot separate {} from the rest. ",
                                 count_of(count, "comparison"));
  if (results.design.imported)
    return text + "Add runs that change one setting and hold the others.";
  if (std::ranges::any_of(analysis.cells, &Cell::unresolved))
    return text + "Let the others finish, or retry them.";
  // Twice as many cells as there are effects, with their candidates to tune.
  size_t runs = 0;
  size_t candidates = 1;
  for (const Axis& axis : results.axes) {
    if (axis.role == Role::kCompared) runs += 2 * (axis.levels.size() - 1);
    if (axis.role == Role::kTuned) candidates *= axis.levels.size();
  }
  runs = std::max((runs + 2) * candidates * analysis.groups.size(),
                  2 * results.runs.size());
  return text + "Try " + budget_for(report, runs) + ".";
}

/// For an average that may well be zero, though the level matters.
std::string reversal_step(const Wording& words, const Contrast& contrast) {
  const Results& results = words.results();
  const std::string& other = results.axes[contrast.reversal->axis].name;
  return fmt::format(
      "{} is an average of opposite effects: {}. More runs would only sharpen "
      "that average. For a verdict at each level of {}, {}.",
      contrast_title(words, contrast),
      reversal_phrase(words, *contrast.reversal), other,
      results.design.imported ? "import again with --by " + other
                              : "list it under by");
}

}  // namespace

std::vector<std::string> next_steps(const Report& report) {
  const Analysis& analysis = report.analysis;
  const Wording words(analysis);
  const Results& results = words.results();
  const std::string scarce = scarce_step(report, words);
  std::vector<std::string> steps{
      retry_sentence(analysis),
      scarce.empty() ? inseparable_step(report) : scarce,
      provisional_step(report)};
  std::erase(steps, "");
  const bool matched = results.design.matched();
  // Looks are counted only where Ablate adds the runs.
  const bool uncounted = matched || results.design.imported;
  const size_t next_look = uncounted ? 1 : results.design.look() + 1;
  size_t open = 0;
  size_t reversed = 0;
  for (const Contrast& contrast : analysis.contrasts) {
    const Estimate& estimate = contrast.estimate;
    if (contrast.reversal && !contrast.decided()) {
      if (++reversed <= kMostSteps)
        steps.push_back(reversal_step(words, contrast));
      continue;
    }
    // With one seed, the noise that seeds add is unknown.
    if (contrast.verdict != Verdict::kInconclusive || !estimate.p ||
        contrast.identical || !estimate.noise.seed_variance ||
        ++open > kMostSteps) {
      continue;
    }
    // Runs that are still to come are part of this look, and of its budget.
    if (!uncounted && contrast.omissions.awaited > 0) {
      steps.push_back(fmt::format("{} awaits {}.",
                                  contrast_title(words, contrast),
                                  count_of(contrast.omissions.awaited, "run")));
      continue;
    }
    Noise noise = estimate.noise;
    noise.look = next_look;
    const Remedy remedy =
        remedy_for(*estimate.delta, noise, results.margin, contrast.tests);
    steps.push_back(fmt::format(
        "{} is limited mainly by {}. {}", contrast_title(words, contrast),
        remedy.limited_by_seeds ? "seeds"
                                : results.split + " " + results.resampled + "s",
        is_practical(remedy)
            ? remedy_phrase(report, remedy, noise, "settle it")
            : narrowing_phrase(report, words, contrast, noise)));
  }
  if (open > kMostSteps) {
    steps.push_back(
        fmt::format("Another {} are inconclusive.", open - kMostSteps));
  }
  if (open == 0) return steps;
  steps.push_back(
      uncounted
          ? "Fix the number beforehand: adding seeds until p drops is not a "
            "test."
          : fmt::format("Adding runs makes another look, which is tested at {} "
                        "in place of 5%; these numbers allow for that. Later "
                        "looks cost more, so add them in one step.",
                        look_level(next_look)));
  return steps;
}

}  // namespace ablate::reports

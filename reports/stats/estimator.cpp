#include "reports/stats/estimator.h"

#include "reports/stats/matched_estimate.h"

namespace ablate::reports {
namespace {

/// Ends the interval where a sum of shares with these signs must end.
void keep_possible(const Results& results, const std::vector<Side>& sides,
                   Estimate& estimate) {
  if (!results.out_of_one || !estimate.low) return;
  double lowest = 0;
  double highest = 0;
  for (const Side& side : sides)
    (side.sign < 0 ? lowest : highest) += side.sign;
  // A regression may put the estimate itself outside.
  estimate.low = std::max(*estimate.low, std::min(lowest, *estimate.delta));
  estimate.high = std::min(*estimate.high, std::max(highest, *estimate.delta));
}

}  // namespace

Estimator::Estimator(const Results& results, const Group& group,
                     const Bootstrap& bootstrap)
    : results_(results),
      group_(group),
      bootstrap_(bootstrap),
      pairing_(std::make_unique<Pairing>(results, group)) {}

const UnmatchedEstimator& Estimator::unmatched(const TaskChoice& task) const {
  return unmatched_.try_emplace(task, *pairing_, group_, bootstrap_, task)
      .first->second;
}

Estimate Estimator::estimate(const std::vector<Side>& sides) const {
  Estimate found;
  if (results_.design.matched()) {
    found = matched_estimate(match(*pairing_, sides), bootstrap_);
  } else {
    const UnmatchedEstimator& overall = unmatched(std::nullopt);
    found = overall.estimate(sides, overall.sample().compare(sides));
  }
  keep_possible(results_, sides, found);
  return found;
}

std::vector<const Run*> Estimator::runs_of(const std::vector<Side>& sides,
                                           size_t side) const {
  std::vector<const Run*> runs;
  if (results_.design.matched()) {
    for_each_match(match(*pairing_, sides), [&](const Match& all, double) {
      runs.push_back(all[side]);
    });
    return runs;
  }
  const Sample& sample = unmatched(std::nullopt).sample();
  const SampledComparison sampled = sample.compare(sides);
  for (const auto& [place, weight] : sampled.sides[side].observed) {
    const std::vector<const Run*>& own = sample.observations()[place].runs;
    runs.insert(runs.end(), own.begin(), own.end());
  }
  return runs;
}

Comparison Estimator::compare_matched(
    const std::vector<Side>& sides,
    const std::vector<std::string>& tasks) const {
  Comparison found;
  Matching matching = match(*pairing_, sides);
  found.estimate = matched_estimate(matching, bootstrap_);
  found.identical = !matching.pairs.empty();
  for_each_match(matching, [&](const Match& runs, double) {
    for (const Run* run : runs)
      found.identical &= run->same_results == runs[0]->same_results;
  });
  found.omissions = std::move(matching.omissions);
  if (found.omissions.other_tasks > 0)
    matching = match(*pairing_, sides, Tasks::kAny);
  for (const std::string& task : tasks)
    found.tasks.push_back(matched_estimate(matching, bootstrap_, task));
  return found;
}

Comparison Estimator::compare(const std::vector<Side>& sides,
                              const std::vector<std::string>& tasks) const {
  Comparison found = results_.design.matched()
                         ? compare_matched(sides, tasks)
                         : compare_unmatched(sides, tasks);
  keep_possible(results_, sides, found.estimate);
  for (Estimate& own : found.tasks) keep_possible(results_, sides, own);
  return found;
}

Comparison Estimator::compare_unmatched(
    const std::vector<Side>& sides,
    const std::vector<std::string>& tasks) const {
  const UnmatchedEstimator& overall = unmatched(std::nullopt);
  const auto compared = [&](Sample::Without without) {
    Comparison made;
    const SampledComparison sampled =
        overall.sample().compare(sides, &made.omissions, without);
    made.estimate = overall.estimate(sides, sampled);
    made.identical = sampled.same_results;
    for (const std::string& task : tasks) {
      const UnmatchedEstimator& own = unmatched(task);
      made.tasks.push_back(
          own.estimate(sides, own.sample().compare(sides, nullptr, without)));
    }
    return made;
  };
  Comparison found = compared(Sample::Without::kUntried);
  if (found.estimate.inseparable && overall.sample().has_scarce_levels()) {
    Comparison narrower = compared(Sample::Without::kScarce);
    if (narrower.estimate.low) return narrower;
  }
  return found;
}

bool Estimator::fits_interactions() const {
  return !results_.design.matched() &&
         unmatched(std::nullopt).terms().has_interactions();
}

}  // namespace ablate::reports

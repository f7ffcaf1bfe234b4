#pragma once

#include "reports/stats/unmatched_estimate.h"

namespace ablate::reports {

/// An estimate, with what it rests on.
struct Comparison {
  Estimate estimate;
  Omissions omissions;
  bool identical = false;  // The sides have the very same results.
  std::vector<Estimate> tasks;
};

/// Weighted sums of one group's levels, each averaged over the settings of the
/// other axes at which every side exists. It follows the study's design.
class Estimator {
 public:
  Estimator(const Results& results, const Group& group,
            const Bootstrap& bootstrap);

  Estimate estimate(const std::vector<Side>& sides) const;

  /// The runs that it takes from one side, some perhaps more than once.
  std::vector<const Run*> runs_of(const std::vector<Side>& sides,
                                  size_t side) const;

  /// Also estimates it for each of the tasks.
  Comparison compare(const std::vector<Side>& sides,
                     const std::vector<std::string>& tasks) const;

  /// Whether a regression would have every two axes' interaction.
  bool fits_interactions() const;

 private:
  const UnmatchedEstimator& unmatched(const TaskChoice& task) const;
  Comparison compare_matched(const std::vector<Side>& sides,
                             const std::vector<std::string>& tasks) const;
  Comparison compare_unmatched(const std::vector<Side>& sides,
                               const std::vector<std::string>& tasks) const;

  const Results& results_;
  const Group& group_;
  const Bootstrap& bootstrap_;
  std::unique_ptr<const Pairing> pairing_;  // What follows points to it.
  mutable std::map<TaskChoice, UnmatchedEstimator> unmatched_;
};

}  // namespace ablate::reports

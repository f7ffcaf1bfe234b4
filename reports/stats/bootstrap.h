#pragma once

#include <span>
#include <unordered_map>

#include "reports/stats/results.h"

namespace ablate::reports {

/// Each task's score on resampled examples. The draws depend only on the task
/// and its examples' names: runs that share those share the draws, and other
/// runs get independent ones.
class Bootstrap {
 public:
  static constexpr size_t kResamples = 1024;

  explicit Bootstrap(const Results& results);

  /// kResamples scores; none if the task has no counts.
  std::span<const float> scores(const TaskScore& task) const;

 private:
  std::unordered_map<const ScoredExamples*, std::vector<float>> scores_;
};

}  // namespace ablate::reports

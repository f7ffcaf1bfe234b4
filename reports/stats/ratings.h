#pragma once

#include "reports/stats/results.h"

namespace ablate::reports {

constexpr int kLowestRating = 1;
constexpr int kHighestRating = 5;

/// One person's score for one run's output. Runs with the same output share it.
struct Rating {
  std::int64_t run = 0;
  std::string rater;
  std::string history;  // Names the example.
  std::string reply;    // Names the example and the output.
  std::string criterion;
  double score = 0;
};

struct RatingMean {
  double mean = 0;  // Over the examples, of the mean over their raters.
  // The 95% interval is absent without any variance.
  Number low;
  Number high;
  size_t examples = 0;
  size_t raters = 0;
};

/// The interval is that of a contrast, with raters in the place of seeds.
RatingMean mean_of(const std::vector<const Rating*>& ratings);

/// Krippendorff's alpha for interval data, over replies that several people
/// rated. Absent if there are none, or if all scores are equal.
Number agreement_of(const std::vector<const Rating*>& ratings);

}  // namespace ablate::reports

#pragma once

#include "reports/sections/report.h"

namespace ablate::reports {

struct CriterionSummary {
  std::string name;
  Number agreement;
  std::map<const Cell*, RatingMean> cells;
};

/// For the criteria that someone has rated.
std::vector<CriterionSummary> summarise_ratings(const Analysis& analysis,
                                                const Ratings& ratings);

}  // namespace ablate::reports

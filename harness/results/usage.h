#pragma once

#include "harness/database/database.h"
#include "reports/stats/curves.h"

namespace ablate {

/// A chart for each resource that was sampled, with a curve for each of the
/// run's latest attempts and each GPU. Their steps are seconds.
std::vector<reports::CurveChart> load_usage(Database& database,
                                            std::int64_t run);

/// `package`, `version`, `source`, `location`, `imported` and `jobs`, for the
/// latest attempt of each of the run's jobs.
Json load_packages(Database& database, std::int64_t run);

}  // namespace ablate

#pragma once

#include "harness/results/outline.h"
#include "reports/sections/report.h"

namespace ablate {

reports::Ratings load_ratings(Database& database,
                              const reports::Results& results);

}  // namespace ablate

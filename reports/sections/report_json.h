#pragma once

// The report as JSON. docs/reports.md describes the fields.

#include "reports/sections/report.h"

namespace ablate::reports {

Json report_json(const Report& report, const Details& details);

Json contrast_json(const Analysis& analysis, const Contrast& contrast);
Json cell_json(const Analysis& analysis, const Cell& cell);
Json curves_json(const std::vector<CurveChart>& charts);
Json changes_json(const Changes& changes);

/// An object with the level of each axis that is not left open.
Json levels_json(const Results& results, const Levels& levels);

}  // namespace ablate::reports

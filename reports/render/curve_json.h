#pragma once

#include "reports/stats/curves.h"

namespace ablate::reports {

/// An array for each measure, as docs/curves.md lists them. `series` is the
/// curve's place in its chart.
Json curve_json(const Curve& curve, size_t series);

/// The same for a page to carry. Means are rounded, an array that only repeats
/// `mean` or `step` is left out, and a constant one becomes its value.
Json compact_curve_json(const Curve& curve, size_t series);

}  // namespace ablate::reports

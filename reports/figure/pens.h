#pragma once

// Each series has a colour, a marker and a dash pattern of its own, so that any
// one of the three tells it from the others.

#include "reports/figure/drawing.h"

namespace ablate::reports::drawn {

Path series_line(size_t series, std::vector<Point> points);
Path series_band(size_t series, std::vector<Point> points);
/// An interval, with a short stroke across each end.
Path series_bar(size_t series, Point from, Point to);
Path series_marker(size_t series, Point at, bool filled);

}  // namespace ablate::reports::drawn

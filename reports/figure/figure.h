#pragma once

// What a figure shows. `ablate` sends it to ablate-figure, which lays it out.

#include "common/json.h"

namespace ablate::reports {

struct FigureMark {
  double x = 0;
  double y = 0;
  // An interval along y or, in a forest plot, along x. It may have no length.
  double low = 0;
  double high = 0;
  bool filled = true;
  bool after_gap = false;  // No line joins it to the mark before.
  std::string text;        // Written beside it.
};

struct FigureSeries {
  std::string name;  // For the legend; may be empty.
  std::vector<FigureMark> marks;
};

/// A line of a forest plot, whose marks have its place as their y.
struct FigureRow {
  std::string text;
  bool is_heading = false;
};

struct FigureTick {
  double value = 0;
  std::string text;
};

struct FigureAxis {
  std::string title;
  bool logarithmic = false;
  bool from_zero = false;
  bool whole = false;             // Ticks are at whole numbers only.
  std::vector<FigureTick> ticks;  // If there are none, round ones are chosen.
  std::vector<double> range;      // Empty, or the two ends at which to clip.
};

struct Figure {
  /// As many as have a marker and a dash pattern of their own.
  static constexpr size_t kMostSeries = 8;

  enum class Kind {
    kForest,  // Intervals by row, about zero.
    kPoints,  // Markers with intervals.
    kLines,   // The same, joined.
    kCurves,  // Lines with bands, and a marker now and then.
  };
  Kind kind = Kind::kPoints;
  double width = 0;  // In points.
  FigureAxis x;
  FigureAxis y;
  std::vector<FigureRow> rows;
  std::vector<FigureSeries> series;
  double margin = 0;  // A forest plot is shaded this far from zero.
  std::string description;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FigureMark, x, y, low, high, filled,
                                   after_gap, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FigureSeries, name, marks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FigureRow, text, is_heading)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FigureTick, value, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FigureAxis, title, logarithmic, from_zero,
                                   whole, ticks, range)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Figure, kind, width, x, y, rows, series,
                                   margin, description)

}  // namespace ablate::reports

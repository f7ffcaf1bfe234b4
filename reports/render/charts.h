#pragma once

#include "reports/render/document.h"
#include "reports/stats/curves.h"

namespace ablate::reports {

/// Each curve's mean as a line and its seeds as a band, with an outline
/// around all of its points, and a cross where one was not finite.
Chart curve_chart(const CurveChart& curves);

/// The same for amounts over time: steps are seconds, and values start at zero.
Chart usage_chart(const CurveChart& curves);

struct Dot {
  double x = 0;
  double y = 0;
  size_t series = 0;
  std::string tooltip;
};

struct Scatter {
  std::string title;
  std::string x_title;
  std::vector<std::string> series;
  std::vector<Dot> dots;
  bool diagonal = false;  // Draws the line y = x.
};

Chart scatter_chart(const Scatter& scatter);

struct TrendMark {
  double x = 0;
  std::string label;
  Number y;  // Without one, a cross is drawn above the plot.
  Number low;
  Number high;
  std::string tooltip;
};

struct TrendChart {
  std::string title;
  std::string x_title;
  std::optional<size_t> plateau;  // The mark from which the plot is shaded.
  std::vector<TrendMark> marks;   // Two or more, by rising x.
};

/// Joined dots with their intervals.
Chart trend_chart(const TrendChart& trend);

}  // namespace ablate::reports

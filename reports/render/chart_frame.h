#pragma once

// What all charts share.

#include "reports/render/scale.h"

namespace ablate::reports {

// The plot's edges within the view box of templates/charts.html.
constexpr double kPlotLeft = 52;
constexpr double kPlotRight = 468;
constexpr double kPlotTop = 12;
constexpr double kPlotBottom = 240;

/// Each series has a shape as well as a colour.
constexpr const char* kMarkers[] = {"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
                                    "m-3.5-3.5h7v7h-7z", "m0-5l5 9h-10z",
                                    "m0-5l5 5-5 5-5-5z"};

/// A colour and a dash, which no two of the first 48 series share.
std::string series_style(size_t series);

/// Above the plot, for a value that cannot be drawn in it.
std::string cross_at(double position);

/// A chart with only its axes.
Chart chart_frame(const std::string& title, const std::string& x_title,
                  const std::vector<Tick>& x_ticks, const Scale& y);

}  // namespace ablate::reports

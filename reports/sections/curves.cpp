#include <fmt/format.h>

#include <algorithm>

#include "reports/render/charts.h"
#include "reports/sections/sections.h"

namespace ablate::reports {

Sections curve_sections(const Results& results,
                        std::vector<CurveChart> charts) {
  Sections sections(1, {"curves", "Curves"});
  if (charts.empty()) {
    sections[0].blocks.emplace_back(Paragraph{
        "Nothing has been logged by a run that succeeded. A runner adds a "
        "point "
        R"(with an event such as {"step": 10, "metrics": {"loss": 0.52}}.)",
        "empty"});
    return sections;
  }
  sections[0].blocks.emplace_back(Paragraph{
      "A line is the mean of the runs that a level's verdict rests on, its "
      "band "
      "the range of the seeds, and its outline the highest and lowest single "
      "points. It fades where some runs have ended, which then count with "
      "their "
      "last value. A cross marks NaN or infinity, and a triangle a value off "
      "the "
      "scale.",
      "quiet"});
  std::string last_note;
  for (size_t i = 0; i < charts.size(); ++i) {
    CurveChart& chart = charts[i];
    const auto axis = std::ranges::find(results.axes, chart.axis, &Axis::name);
    const bool has_axis = axis != results.axes.end();
    if (i == 0 || chart.axis != charts[i - 1].axis) {
      sections.push_back({fmt::format("curves-{}", sections.size() - 1),
                          has_axis ? "By " + axis_title(*axis) : "All runs",
                          {Charts{}},
                          i == 0 ? Rank::kSubpart : Rank::kFolded});
    } else if (chart.within == charts[i - 1].within &&
               chart.note == last_note) {
      chart.note.clear();
    }
    if (!chart.note.empty()) last_note = chart.note;
    for (int level = 0; has_axis && level < std::ssize(chart.curves); ++level)
      chart.curves[level].label = level_title(*axis, level);
    std::get<Charts>(sections.back().blocks[0])
        .charts.push_back(curve_chart(chart));
  }
  return sections;
}

}  // namespace ablate::reports

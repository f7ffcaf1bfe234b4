#include <fmt/format.h>

#include <algorithm>

#include "reports/render/charts.h"
#include "reports/render/numbers.h"
#include "reports/sections/conditions.h"
#include "reports/sections/sections.h"

namespace ablate::reports {
namespace {

/// Plots the score of each tuned cell against one of its measures.
class CostPlotter {
 public:
  explicit CostPlotter(const Analysis& analysis) : words_(analysis) {
    const std::vector<Axis>& axes = analysis.results->axes;
    axis_ =
        std::ranges::find(axes, Role::kCompared, &Axis::role) - axes.begin();
    if (axis_ == axes.size()) return;
    const int last =
        pooled_level(static_cast<int>(axes[axis_].levels.size()) - 1);
    for (int level = 0; level <= last; ++level) {
      series_.push_back(pooled_level_name(axes[axis_], level));
    }
  }

  void add(const std::string& measure, const std::string& x_title,
           const std::function<Number(const Cell&)>& value_of, double unit,
           bool diagonal = false) {
    Scatter scatter{words_.score_title() + " against " + measure,
                    x_title,
                    series_,
                    {},
                    diagonal};
    for (const Cell& cell : words_.analysis().cells) {
      const Number value = value_of(cell);
      if (!cell.selected || !cell.score.mean || !value) continue;
      const int level = series_.empty() ? 0 : cell.levels[axis_];
      const size_t series =
          level == kNoLevel ? series_.size() : pooled_level(level);
      scatter.dots.push_back(
          {*value / unit, words_.scaled(*cell.score.mean), series,
           fmt::format("{}: {} at {}", describe(words_.results(), cell.levels),
                       words_.score(cell.score.mean),
                       abbreviated(*value / unit))});
    }
    if (!scatter.dots.empty()) charts.charts.push_back(scatter_chart(scatter));
  }

  Charts charts;

 private:
  Wording words_;
  size_t axis_;
  std::vector<std::string> series_;
};

std::string gap_sentence(const Wording& words) {
  std::vector<double> gaps;
  for (const Cell& cell : words.analysis().cells) {
    if (cell.selected && cell.score.mean && cell.validation.mean) {
      gaps.push_back(*cell.score.mean - *cell.validation.mean);
    }
  }
  if (gaps.empty() || words.results().split != "test") return "";
  const auto [least, most] = std::ranges::minmax(gaps);
  return fmt::format(
      " Test minus validation averages {}, and ranges from {} to {}.",
      words.with_unit(words.delta({summarise(gaps).mean})),
      words.delta({least}), words.delta({most}));
}

}  // namespace

Section cost_section(const Report& report) {
  const Analysis& analysis = report.analysis;
  const Wording words(analysis);
  CostPlotter plotter(analysis);
  const bool slow = std::ranges::any_of(
      analysis.cells, [](const Cell& cell) { return cell.seconds > 600; });
  plotter.add("time", slow ? "minutes per run" : "seconds per run",
              &Cell::seconds, slow ? 60 : 1);
  plotter.add("memory", "peak memory in MiB", &Cell::peak_memory, 1 << 20);
  plotter.add("trainable parameters", "trainable parameters",
              &Cell::trainable_parameters, 1);
  if (report.results().split == "test") {
    plotter.add(
        "validation", "validation " + words.metric(),
        [](const Cell& cell) { return cell.validation.mean; },
        1 / words.scaled(1), true);
  }
  Section section{"costs", "Costs, and the gap from validation to test"};
  if (plotter.charts.charts.empty()) {
    section.blocks.emplace_back(Paragraph{
        "A cell appears here once one of its runs has a score.", "empty"});
    return section;
  }
  section.blocks.emplace_back(
      Paragraph{"Each mark is a cell." + gap_sentence(words), "quiet"});
  if (const auto text = emulation_sentence(report.results()); !text.empty()) {
    section.blocks.emplace_back(Paragraph{
        text + " Their times say nothing of hardware with 16-bit arithmetic.",
        "note"});
  }
  section.blocks.emplace_back(std::move(plotter.charts));
  return section;
}

}  // namespace ablate::reports

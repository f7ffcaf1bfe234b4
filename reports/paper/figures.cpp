#include "reports/paper/figures.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/table.h"
#include "common/text.h"
#include "reports/render/latex.h"
#include "reports/sections/wording.h"

namespace ablate::reports {
namespace {

struct FigureKind {
  std::string_view name;
  Figure (FigureMaker::*make)();
};

constexpr FigureKind kFigureKinds[] = {{"effects", &FigureMaker::effects},
                                       {"trend", &FigureMaker::trend},
                                       {"curves", &FigureMaker::curves},
                                       {"cost", &FigureMaker::cost}};

const FigureKind& kind_of(const PaperRequest& request) {
  return request.figure.empty()
             ? kFigureKinds[0]
             : entry_named(kFigureKinds, request.figure, "figure");
}

/// On one line, and short enough to leave room for the plot.
void tidy_text(std::string& text) {
  constexpr size_t kLongest = 400;
  text = tidied(printable(whole_characters(text, kLongest)));
}

}  // namespace

void check_figure_request(const PaperRequest& request) {
  const std::string_view kind = kind_of(request).name;
  const auto only_for = [&](bool given, const char* option,
                            std::string_view other) {
    if (given && kind != other)
      throw InputError(fmt::format("{} is for --figure {}", option, other));
  };
  only_for(!request.lines.empty(), "--lines", "trend");
  only_for(!request.cost.empty(), "--cost", "cost");
  only_for(!request.baselines.empty(), "--baseline", "effects");
  if (!request.percent.empty() && kind == "curves")
    throw InputError("curves keep the values as logged; remove --percent");
  if (request.metrics.size() > 1)
    throw InputError("a figure has one scale, so give --metrics one name");
}

Figure paper_figure(const PaperSource& source, const PaperRequest& request) {
  check_figure_request(request);
  return (FigureMaker(source, request).*kind_of(request).make)();
}

FigureMaker::FigureMaker(const PaperSource& source, const PaperRequest& request)
    : source_(source),
      request_(request),
      results_(source.report.results()),
      names_(source.report, Markup::kPlain),
      where_(level_choices(results_, request.where, "--where")) {}

std::string FigureMaker::series_name(const Levels& levels,
                                     std::optional<size_t> more) const {
  Levels shown(levels.size(), kNoLevel);
  for (size_t axis = 0; axis < levels.size(); ++axis) {
    const bool is_fixed = where_.contains(axis) && where_.at(axis).size() == 1;
    if (axis == more || (results_.axes[axis].role == Role::kBy && !is_fixed))
      shown[axis] = levels[axis];
  }
  return names_.levels(shown);
}

std::string FigureMaker::with_task(std::string name, const Measures& measures,
                                   const Measure& measure) const {
  if (measures.all.size() == 1) return name;
  return name + (name.empty() ? "" : ", ") + names_.task(measure.task);
}

std::string FigureMaker::noted(const std::string& name,
                               const std::string& note) {
  if (note.empty()) return name;
  std::vector<std::string>& names = notes_[note];
  if (!name.empty() && std::ranges::count(names, name) == 0)
    names.push_back(name);
  return name.empty() ? name : name + "†";
}

Arrangement FigureMaker::showing(const std::vector<size_t>& axes) const {
  Arrangement arrangement;
  arrangement.where = where_;
  for (size_t axis = 0; axis < results_.axes.size(); ++axis) {
    const Role role = results_.axes[axis].role;
    const size_t chosen = where_.contains(axis) ? where_.at(axis).size() : 0;
    if (std::ranges::count(axes, axis) > 0 ||
        (role == Role::kBy && chosen != 1)) {
      arrangement.rows.push_back({Dimension::Kind::kAxis, axis});
    } else if (chosen > 1) {
      throw InputError(fmt::format(
          "this figure does not show '{}', so give --where one level of it",
          results_.axes[axis].name));
    } else if (role == Role::kCompared && chosen == 0) {
      arrangement.averaged.push_back(axis);
    }
  }
  return arrangement;
}

std::optional<size_t> FigureMaker::axis_or_first_compared() const {
  if (!request_.axis.empty())
    return axis_named(results_, request_.axis, "--axis");
  for (size_t axis = 0; axis < results_.axes.size(); ++axis) {
    if (results_.axes[axis].role == Role::kCompared &&
        (!where_.contains(axis) || where_.at(axis).size() > 1))
      return axis;
  }
  return std::nullopt;
}

Measures FigureMaker::one_metric() const {
  Measures measures = load_measures(source_, request_);
  if (measures.all.front().is_rating())
    throw InputError("ratings have no figure; put them in a --table");
  return measures;
}

Figure FigureMaker::finished(Figure figure, const std::string& caption) const {
  std::string notes;
  for (const auto& [note, names] : notes_)
    notes += (names.empty() ? " " : " † " + some_of(names) + ": ") + note;
  std::erase_if(figure.series, [](const FigureSeries& series) {
    return series.marks.empty();
  });
  if (figure.series.empty()) {
    throw InputError(fmt::format("{} has no results for this figure.{}",
                                 results_.study, notes));
  }
  if (figure.series.size() > Figure::kMostSeries) {
    throw InputError(fmt::format(
        "this figure would have {} series, and only {} can be told apart; "
        "choose some with --where AXIS=LEVEL or --tasks",
        figure.series.size(), Figure::kMostSeries));
  }
  figure.width = width_in_points(request_.width).value_or(kColumnWidth);
  figure.description = tidied(printable(caption + notes));
  tidy_text(figure.x.title);
  tidy_text(figure.y.title);
  std::ranges::for_each(figure.rows, tidy_text, &FigureRow::text);
  for (FigureSeries& series : figure.series) {
    tidy_text(series.name);
    std::ranges::for_each(series.marks, tidy_text, &FigureMark::text);
  }
  return figure;
}

}  // namespace ablate::reports

#pragma once

// What a user asks of a table or a figure, and the study that is to supply it.

#include <functional>

#include "reports/sections/report.h"

namespace ablate::reports {

/// The options of `ablate report`, as they were typed.
struct PaperRequest {
  std::vector<std::string> metrics;
  std::vector<std::string> tasks;
  std::vector<std::string> where;      // Each is AXIS=LEVEL.
  std::vector<std::string> baselines;  // Likewise.
  std::vector<std::string> percent;
  std::string width;

  std::vector<std::string> rows;
  std::vector<std::string> columns;
  std::vector<std::string> show;
  std::optional<int> decimals;
  std::string caption;
  std::string caption_latex;
  std::string label;  // For LaTeX's \ref.

  std::string figure;
  std::string axis;
  std::string lines;
  std::string cost;
  std::string font;
};

/// Stands for the mean over a run's tasks, which the verdicts are on.
constexpr const char* kMeanTask = "mean";

/// The names that a study's scores have, in alphabetical order. Tasks that have
/// labels come first, in the order of those.
struct ScoreNames {
  std::vector<std::string> tasks;
  std::vector<std::string> metrics;
  std::vector<std::string> criteria;  // In the study's order.
};

struct LoggedCurves {
  std::string metric;
  bool on_validation = false;
  std::vector<CurveChart> charts;
};

/// Gives what the report itself does not hold, when it is wanted.
struct PaperSource {
  const Report& report;
  ScoreNames names;
  /// The runs with that metric's scores. `by_task` keeps the scores that only
  /// some of a run's tasks have.
  std::function<Results(const std::string& metric, bool by_task)> scores;
  std::function<const Ratings&()> ratings;
  /// Of the request's metric and tasks, for the runs that pass the filter.
  std::function<LoggedCurves(std::optional<size_t> axis, const Levels& filter)>
      curves;
};

// Each of these throws InputError, which names `option`.

size_t axis_named(const Results& results, const std::string& name,
                  std::string_view option);

/// For an axis, the levels that are given for it, in their order.
using LevelChoices = std::map<size_t, std::vector<int>>;

LevelChoices level_choices(const Results& results,
                           const std::vector<std::string>& assignments,
                           std::string_view option);

/// An axis that does not apply rules nothing out.
bool is_chosen(const Levels& levels, const LevelChoices& choices);

void require_one_of(const std::string& word,
                    const std::vector<std::string>& known,
                    std::string_view kind, std::string_view option);

/// In points, from `column`, `page` or a length; absent if `width` is empty.
Number width_in_points(const std::string& width);

}  // namespace ablate::reports

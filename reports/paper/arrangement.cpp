#include "reports/paper/arrangement.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/table.h"

namespace ablate::reports {
namespace {

using Kind = Dimension::Kind;

/// An axis may be named `task` or `metric`, which leaves the plural.
Dimension dimension_named(const Results& results, const std::string& word,
                          std::string_view option) {
  std::vector<std::string> known = names_in(results.axes);
  if (std::ranges::count(known, word) == 0) {
    if (word == "task" || word == "tasks") return {Kind::kTask};
    if (word == "metric" || word == "metrics") return {Kind::kMetric};
  }
  known.insert(known.end(), {"task", "metric"});
  require_one_of(word, known, "axis", option);
  const size_t axis = axis_named(results, word, option);
  if (results.axes[axis].role == Role::kTuned) {
    throw InputError(fmt::format(
        "{}: validation chooses '{}' for each cell, as it is under 'tune'; "
        "leave it out. The whole report shows what was chosen",
        option, word));
  }
  return {Kind::kAxis, axis};
}

void place(const Results& results, const std::vector<std::string>& words,
           std::string_view option, Arrangement& arrangement,
           std::vector<Dimension>& side) {
  for (const std::string& word : words) {
    const Dimension dimension = dimension_named(results, word, option);
    if (arrangement.places(dimension)) {
      throw InputError(fmt::format(
          "{}: '{}' is given twice; name it once, in --rows or in --columns",
          option, word));
    }
    side.push_back(dimension);
  }
}

/// The levels of a `by` axis are never averaged, nor are several chosen ones.
void place_the_rest(const Results& results, bool rows_given,
                    Arrangement& arrangement) {
  std::vector<Dimension> outer;
  for (const Role role : {Role::kBy, Role::kCompared}) {
    for (size_t axis = 0; axis < results.axes.size(); ++axis) {
      const auto chosen = arrangement.where.find(axis);
      const bool is_filtered = chosen != arrangement.where.end();
      if (results.axes[axis].role != role ||
          arrangement.places({Kind::kAxis, axis}) ||
          (is_filtered && chosen->second.size() == 1))
        continue;
      if (role == Role::kCompared && !rows_given) {
        arrangement.rows.push_back({Kind::kAxis, axis});
      } else if (role == Role::kBy || is_filtered) {
        outer.push_back({Kind::kAxis, axis});
      } else {
        arrangement.averaged.push_back(axis);
      }
    }
  }
  arrangement.columns.insert(arrangement.columns.begin(), outer.begin(),
                             outer.end());
  if (!arrangement.places({Kind::kTask})) {
    // Each task has its metrics under it.
    arrangement.columns.insert(
        std::ranges::find(arrangement.columns, Dimension{Kind::kMetric}),
        {Kind::kTask});
  }
  if (!arrangement.places({Kind::kMetric}))
    arrangement.columns.push_back({Kind::kMetric});
}

std::vector<size_t> compared_axes(const Results& results,
                                  const std::vector<Dimension>& side) {
  std::vector<size_t> axes;
  for (const auto& [kind, axis] : side) {
    if (kind == Kind::kAxis && results.axes[axis].role == Role::kCompared)
      axes.push_back(axis);
  }
  return axes;
}

}  // namespace

bool Arrangement::places(Dimension dimension) const {
  return std::ranges::count(rows, dimension) > 0 ||
         std::ranges::count(columns, dimension) > 0;
}

Arrangement arrangement_of(const Results& results,
                           const PaperRequest& request) {
  Arrangement arrangement;
  arrangement.where = level_choices(results, request.where, "--where");
  arrangement.baselines =
      level_choices(results, request.baselines, "--baseline");
  place(results, request.rows, "--rows", arrangement, arrangement.rows);
  place(results, request.columns, "--columns", arrangement,
        arrangement.columns);
  place_the_rest(results, !request.rows.empty(), arrangement);
  arrangement.compared = compared_axes(results, arrangement.rows);
  if (arrangement.compared.empty()) {
    arrangement.compared = compared_axes(results, arrangement.columns);
    arrangement.compares_rows = false;
  }
  if (arrangement.compared.empty() && !arrangement.averaged.empty()) {
    throw InputError(fmt::format(
        "this table would compare nothing; add an axis such as '{}' to --rows "
        "or --columns",
        results.axes[arrangement.averaged.front()].name));
  }
  for (const auto& [axis, levels] : arrangement.baselines) {
    if (levels.size() > 1 ||
        std::ranges::count(arrangement.compared, axis) == 0) {
      throw InputError(fmt::format(
          "--baseline takes one level of an axis that the table compares, and "
          "'{}' {}",
          results.axes[axis].name,
          levels.size() > 1 ? "has several" : "is not one"));
    }
  }
  return arrangement;
}

bool asks_for_metrics(const Results& results, const PaperRequest& request) {
  const auto has_them = [&](const auto& words, std::string_view option) {
    return std::ranges::any_of(words, [&](const std::string& word) {
      return dimension_named(results, word, option).kind == Kind::kMetric;
    });
  };
  return has_them(request.rows, "--rows") ||
         has_them(request.columns, "--columns");
}

}  // namespace ablate::reports

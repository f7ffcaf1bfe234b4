#pragma once

#include <algorithm>
#include <functional>
#include <set>

#include "reports/render/numbers.h"
#include "reports/render/tables.h"
#include "reports/sections/conditions.h"

namespace ablate::reports {

/// Builds a table of cells one column at a time.
class CellTable {
 public:
  CellTable(const Analysis& analysis, std::vector<const Cell*> cells,
            std::string id = "cells")
      : cells_(std::move(cells)), axes_(analysis.results->axes.size()) {
    table_.id = std::move(id);
    table_.rows.resize(cells_.size());
    const std::vector<Axis>& axes = analysis.results->axes;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      add({axis_title(axes[axis])}, [&](const Cell& cell) {
        return level_entry(axes[axis], cell.levels[axis]);
      });
    }
  }

  void add(Column column, const std::function<Entry(const Cell&)>& entry_of) {
    table_.columns.push_back(std::move(column));
    for (size_t i = 0; i < cells_.size(); ++i)
      table_.rows[i].push_back(entry_of(*cells_[i]));
  }

  /// For the column that was added last, which holds scores of this metric.
  void sort_best_first(const Results& results, const std::string& metric) {
    table_.columns.back().descends_first =
        goal_of(results, metric) != Goal::kMin;
  }

  /// Leaves the column out, and returns false, if no cell has a value.
  bool add_numbers(
      std::string title, const std::function<Number(const Cell&)>& value_of,
      const std::function<std::string(Number)>& text_of,
      const std::function<std::string(const Cell&)>& detail_of = {}) {
    if (std::ranges::none_of(
            cells_, [&](auto* cell) { return value_of(*cell).has_value(); })) {
      return false;
    }
    add({std::move(title), Content::kNumber}, [&](const Cell& cell) {
      const Number value = value_of(cell);
      return Entry{value ? text_of(value) : kNoValue, value, "",
                   detail_of ? detail_of(cell) : ""};
    });
    return true;
  }

  /// A column for each flag that some cell has set.
  void add_flags() {
    for (size_t flag = 0; flag < std::size(kFlags); ++flag) {
      if (std::ranges::none_of(
              cells_, [&](auto* cell) { return cell->flagged.set[flag] > 0; }))
        continue;
      add_numbers(
          kFlags[flag].title,
          [&](const Cell& cell) { return cell.flagged.share(flag); },
          percent_text);
    }
  }

  void add_scores(const Wording& words) {
    std::set<const Cell*> recommended;
    for (const Group& group : words.analysis().groups)
      recommended.insert(group.recommended);
    add({words.score_title(), Content::kNumber}, [&](const Cell& cell) {
      return Entry{words.score(cell.score.mean), cell.score.mean,
                   recommended.contains(&cell) ? "best" : ""};
    });
    sort_best_first(words.results(), words.results().metric);
    add({"SD", Content::kNumber}, [&](const Cell& cell) {
      return Entry{words.score(cell.score.sd), cell.score.sd};
    });
    add({"n", Content::kNumber}, [](const Cell& cell) {
      return Entry{cell.deterministic && cell.score.n > 0
                       ? "deterministic"
                       : std::to_string(cell.score.n),
                   static_cast<double>(cell.score.n)};
    });
  }

  /// Adds nothing if those are already the scores.
  void add_validation(const Wording& words) {
    if (words.results().split != "test") return;
    if (add_numbers(
            "Validation", [](const Cell& cell) { return cell.validation.mean; },
            [&](Number value) { return words.score(value); }))
      sort_best_first(words.results(), words.results().metric);
  }

  size_t columns() const { return table_.columns.size(); }

  Table take() {
    name_apart(table_, 0, axes_);
    return std::move(table_);
  }

 private:
  std::vector<const Cell*> cells_;
  size_t axes_;
  Table table_;
};

}  // namespace ablate::reports

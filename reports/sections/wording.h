#pragma once

#include "reports/render/document.h"
#include "reports/stats/analysis.h"

namespace ablate::reports {

/// How one study's scores and levels are written. Shares such as F1 become
/// points out of 100, and all scores get the same number of decimals.
class Wording {
 public:
  explicit Wording(const Analysis& analysis);

  const Analysis& analysis() const { return analysis_; }
  const Results& results() const { return *analysis_.results; }

  bool in_points() const { return factor_ != 1; }
  double scaled(double value) const { return value * factor_; }

  /// Such as "F1".
  std::string metric() const;
  /// Such as "Test F1".
  std::string score_title() const;

  std::string score(Number value) const;

  /// A difference, with enough decimals to show the estimate's interval.
  std::string difference(double value, const Estimate& estimate) const;
  /// The estimate's delta with its sign.
  std::string delta(const Estimate& estimate) const;
  /// Such as "0.6 to 1.6". A `sign` of -1 swaps the sides.
  std::string interval(const Estimate& estimate, double sign = 1) const;
  /// Such as "3 of 4 pairs of cells". Empty if there is only the one pair, or
  /// if runs are not matched.
  static std::string pairs(const Estimate& estimate, size_t missing_pairs);
  /// What an estimate rests on: its seeds or, if they are not shared, its runs.
  Column basis_column() const;
  static Entry basis_entry(const Estimate& estimate, size_t missing_pairs = 0);
  /// Adds the unit: "1.1 F1" or "0.02 in loss".
  std::string with_unit(const std::string& number) const;

  /// A level's name; with its axis if it would mean little alone.
  std::string level(size_t axis, int level) const;
  /// Such as "dora vs lora".
  std::string comparison(const Contrast& contrast) const;
  /// `text`, followed by the group's levels if the study has `by` axes.
  std::string within(std::string text, size_t group) const;

 private:
  const Analysis& analysis_;
  double factor_ = 1;
  int decimals_ = 1;
};

/// "a", "a and b" or "a, b and c".
std::string listed(const std::vector<std::string>& words);

/// As listed(), but a long list ends in how many it leaves out.
std::string listed_briefly(std::vector<std::string> words);

std::vector<std::string> axis_names(const Results& results, Role role);

/// Such as "lower wer is better".
std::string direction(const Results& results);

/// The runs' numbers. A long list ends in how many it leaves out.
std::string run_ids(std::span<const Run* const> runs,
                    std::string_view separator);

/// A table entry for a level, which sorts as a number if the level is one.
Entry level_entry(const Axis& axis, int level);

}  // namespace ablate::reports

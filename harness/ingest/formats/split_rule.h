#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ablate {

struct ScoreName {
  std::string split;  // "validation" or "test".
  std::string metric;

  auto operator<=>(const ScoreName&) const = default;
};

/// Says which of the names that a trainer logs are scores, and of which split:
/// `eval_f1`, `eval/f1`, `val_f1` and `f1/dev` are all the validation `f1`.
/// docs/collecting.md states the rule.
class SplitRule {
 public:
  /// From a name, or a pattern in which one `*` stands for the metric, to
  /// "validation", "test" or "none". A name's may add the metric, as in
  /// "test f1". "last" may stand before a split; see takes_last().
  using Overrides = std::map<std::string, std::string>;

  SplitRule() = default;
  /// A logged metric that differs from the study's only by case is the study's.
  explicit SplitRule(Overrides overrides, std::string metric = {})
      : overrides_(std::move(overrides)), metric_(std::move(metric)) {}

  /// Throws InputError, with no place, unless this may be one of the overrides.
  static void check_override(std::string_view pattern,
                             std::string_view meaning);

  /// Nothing for a name that is only a curve.
  std::optional<ScoreName> score_of(std::string_view name) const;

  /// Whether an override says that, of several values that this name has
  /// without a step, the last is the score.
  bool takes_last(std::string_view name) const;

  /// The overrides that match none of these names.
  std::vector<std::string> unmatched(
      const std::vector<std::string>& names) const;

  /// The name, if any, that is likely meant to give the study's metric on a
  /// split where no name does, but gives another metric.
  std::optional<std::string> likely_alias(
      const std::vector<std::string>& names) const;

 private:
  /// The override that decides a name, if any does.
  const Overrides::value_type* override_of(std::string_view name) const;
  std::optional<ScoreName> as_studied(std::optional<ScoreName> score) const;

  Overrides overrides_;
  std::string metric_;
};

/// For a message: the first few, and how many more there are.
std::string first_names(const std::vector<std::string>& names);

/// "train", "validation" or "test", if this word alone means one of them.
std::optional<std::string_view> split_of_word(std::string_view word);

/// Whether it is one of the timings that transformers adds to each evaluation.
bool is_timing(std::string_view name);

}  // namespace ablate

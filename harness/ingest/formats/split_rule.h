#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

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
  /// "validation", "test" or "none".
  using Overrides = std::map<std::string, std::string>;

  SplitRule() = default;
  explicit SplitRule(Overrides overrides) : overrides_(std::move(overrides)) {}

  /// Throws InputError, with no place, unless this may be one of the overrides.
  static void check_override(std::string_view pattern, std::string_view split);

  /// Nothing for a name that is only a curve.
  std::optional<ScoreName> score_of(std::string_view name) const;

 private:
  Overrides overrides_;
};

/// "train", "validation" or "test", if this word alone means one of them.
std::optional<std::string_view> split_of_word(std::string_view word);

/// Whether it is one of the timings that transformers adds to each evaluation.
bool is_timing(std::string_view name);

}  // namespace ablate

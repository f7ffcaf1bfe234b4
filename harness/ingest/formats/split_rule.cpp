#include "harness/ingest/formats/split_rule.h"

#include <fmt/format.h>

#include <algorithm>

#include <fmt/ranges.h>
#include <ranges>
#include <set>
#include <span>
#include "common/errors.h"
#include "common/text.h"

namespace ablate {
namespace {

constexpr std::string_view kNameSeparators = "_/.- ";

constexpr std::pair<std::string_view, std::string_view> kSplitWords[] = {
    {"dev", "validation"},
    {"eval", "validation"},
    {"evaluation", "validation"},
    {"predict", "test"},
    {"test", "test"},
    {"testing", "test"},
    {"train", "train"},
    {"training", "train"},
    {"val", "validation"},
    {"valid", "validation"},
    {"validation", "validation"}};

/// So that one pattern serves for MLflow's `eval_f1` and TensorBoard's
/// `eval/f1`.
std::string with_one_separator(std::string_view name) {
  std::string plain(name);
  std::ranges::replace_if(
      plain,
      [](char letter) {
        return kNameSeparators.find(letter) != std::string_view::npos;
      },
      '_');
  return plain;
}

/// What the `*` stands for; the whole name if the pattern has none.
std::optional<std::string_view> match_pattern(std::string_view given_pattern,
                                              std::string_view name) {
  const auto pattern = with_one_separator(given_pattern);
  const auto plain = with_one_separator(name);
  const auto star = pattern.find('*');
  if (star == std::string::npos)
    return plain == pattern ? std::optional(name) : std::nullopt;
  if (plain.size() < pattern.size() ||
      !plain.starts_with(pattern.substr(0, star)) ||
      !plain.ends_with(pattern.substr(star + 1))) {
    return std::nullopt;
  }
  return name.substr(star, name.size() - pattern.size() + 1);
}

/// Of several words at the start, the last counts: transformers names a test
/// set's score `eval_test_f1`, and gives TensorBoard `train/predict_f1`.
std::optional<ScoreName> split_by_words(std::string_view name) {
  std::optional<std::string_view> split;
  while (true) {
    const auto end = name.find_first_of(kNameSeparators);
    if (end == std::string_view::npos || end + 1 == name.size()) break;
    const auto found = split_of_word(name.substr(0, end));
    if (!found) break;
    split = found;
    name.remove_prefix(end + 1);
  }
  if (const auto start = name.find_last_of(kNameSeparators);
      !split && start != std::string_view::npos && start > 0) {
    split = split_of_word(name.substr(start + 1));
    name = name.substr(0, start);
  }
  if (!split || split == "train") return std::nullopt;
  return ScoreName{std::string(*split), std::string(name)};
}

/// An override's "test f1", or its "test" with an empty metric.
constexpr std::string_view kTakesLast = "last ";

ScoreName read_override(std::string_view text) {
  if (text.starts_with(kTakesLast)) text.remove_prefix(kTakesLast.size());
  const auto end = std::min(text.find(' '), text.size());
  return {std::string(text.substr(0, end)),
          std::string(trimmed(text.substr(end)))};
}

std::string without_case(std::string_view name) {
  return is_utf8(name) ? lower_cased(name) : std::string(name);
}

}  // namespace

std::string first_names(const std::vector<std::string>& names) {
  constexpr size_t kMost = 12;
  const auto shown = std::span(names).first(std::min(kMost, names.size()));
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     names.size() > kMost
                         ? fmt::format(" and {} more", names.size() - kMost)
                         : "");
}

std::optional<std::string_view> split_of_word(std::string_view word) {
  if (!is_utf8(word)) return std::nullopt;
  const auto lower = lower_cased(word);
  for (const auto& [known, split] : kSplitWords) {
    if (known == lower) return split;
  }
  return std::nullopt;
}

bool is_timing(std::string_view name) {
  const auto plain = with_one_separator(name);
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{
          "_runtime", "_samples_per_second", "_steps_per_second",
          "_model_preparation_time", "_jit_compilation_time"},
      [&](std::string_view ending) { return plain.ends_with(ending); });
}

void SplitRule::check_override(std::string_view pattern,
                               std::string_view meaning) {
  const auto [split, metric] = read_override(meaning);
  if (pattern.empty() || std::ranges::count(pattern, '*') > 1) {
    throw InputError(fmt::format(
        "'{}' must be a name, or have one * for the metric, as holdout_* has",
        pattern));
  }
  if (split != "validation" && split != "test" && split != "none") {
    throw InputError(
        fmt::format("unknown split '{}'; {}", split,
                    suggest(split, {"validation", "test", "none"})));
  }
  if (!metric.empty() &&
      (split == "none" || pattern.find('*') != std::string_view::npos)) {
    throw InputError(fmt::format(
        "'{}' takes no metric, since {}; remove '{}'", pattern,
        split == "none" ? "it is no score" : "its * stands for that", metric));
  }
}

const SplitRule::Overrides::value_type* SplitRule::override_of(
    std::string_view name) const {
  const Overrides::value_type* best = nullptr;
  size_t best_length = 0;
  for (const auto& entry : overrides_) {
    const std::string& pattern = entry.first;
    const bool whole = pattern.find('*') == std::string::npos;
    const size_t length = whole ? std::string::npos : pattern.size();
    if (length <= best_length || !match_pattern(pattern, name) ||
        (!whole && is_timing(name)))
      continue;
    best = &entry;
    best_length = length;
  }
  return best;
}

std::optional<ScoreName> SplitRule::score_of(std::string_view name) const {
  const auto* found = override_of(name);
  if (found == nullptr)
    return is_timing(name) ? std::nullopt : as_studied(split_by_words(name));
  const auto& [pattern, meaning] = *found;
  ScoreName score = read_override(meaning);
  if (score.split == "none") return std::nullopt;
  if (!score.metric.empty()) return score;
  // `eval_f1: test` means the test f1.
  const auto usual = pattern.find('*') == std::string::npos
                         ? split_by_words(name)
                         : std::nullopt;
  score.metric =
      usual ? usual->metric : std::string(*match_pattern(pattern, name));
  return as_studied(score);
}

bool SplitRule::takes_last(std::string_view name) const {
  const auto* found = override_of(name);
  return found != nullptr && found->second.starts_with(kTakesLast);
}

std::optional<ScoreName> SplitRule::as_studied(
    std::optional<ScoreName> score) const {
  if (score && !metric_.empty() &&
      without_case(score->metric) == without_case(metric_))
    score->metric = metric_;
  return score;
}

std::vector<std::string> SplitRule::unmatched(
    const std::vector<std::string>& names) const {
  std::vector<std::string> patterns;
  for (const auto& pattern : overrides_ | std::views::keys) {
    const auto matches = [&](const std::string& name) {
      return match_pattern(pattern, name).has_value();
    };
    if (std::ranges::none_of(names, matches)) patterns.push_back(pattern);
  }
  return patterns;
}

std::optional<std::string> SplitRule::likely_alias(
    const std::vector<std::string>& names) const {
  std::set<std::string> covered;
  for (const auto& name : names) {
    if (const auto score = score_of(name); score && score->metric == metric_)
      covered.insert(score->split);
  }
  const auto wanted = without_case(metric_);
  for (const auto& name : names) {
    const auto score = score_of(name);
    if (!score || covered.contains(score->split)) continue;
    // Only an override makes a whole name a metric.
    const auto given = without_case(score->metric);
    if (score->metric == name || wanted.starts_with(given) ||
        given.starts_with(wanted))
      return name;
  }
  return std::nullopt;
}

}  // namespace ablate

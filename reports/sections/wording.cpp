#include "reports/sections/wording.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "reports/render/numbers.h"
#include "reports/render/scale.h"
#include "schema/counts.h"

namespace ablate::reports {
namespace {

constexpr int kMostExtraDecimals = 3;

/// The decimals that show a value's first significant digit.
int first_decimal(double value) {
  return static_cast<int>(-std::floor(std::log10(std::abs(value))));
}

int widened(int decimals, double detail) {
  if (detail == 0 || !std::isfinite(detail)) return decimals;
  return std::clamp(first_decimal(detail), decimals,
                    decimals + kMostExtraDecimals);
}

}  // namespace

Wording::Wording(const Analysis& analysis) : analysis_(analysis) {
  Extent extent;
  std::vector<double> sizes;
  for (const Run& run : results().runs) {
    if (!run.score) continue;
    extent.add(*run.score);
    if (*run.score != 0) sizes.push_back(std::abs(*run.score));
  }
  if (results().out_of_one) {
    factor_ = 100;
  } else if (!sizes.empty()) {
    std::ranges::sort(sizes);
    decimals_ = std::max(0, first_decimal(sizes[sizes.size() / 2]) + 2);
  }
  decimals_ = widened(decimals_, scaled(extent.high - extent.low) / 5);
}

std::string Wording::metric() const { return metric_title(results().metric); }

std::string Wording::score_title() const {
  return (results().split == "test" ? "Test " : "Validation ") + metric();
}

std::string Wording::score(Number value) const {
  return value ? fixed(scaled(*value), decimals_) : kNoValue;
}

std::string Wording::difference(double value, const Estimate& estimate) const {
  const double reach = estimate.low ? (*estimate.high - *estimate.low) / 2 : 0;
  return fixed(scaled(value), widened(decimals_, scaled(reach)));
}

std::string Wording::delta(const Estimate& estimate) const {
  if (!estimate.delta) return kNoValue;
  const std::string text = difference(*estimate.delta, estimate);
  const bool zero = text.find_first_not_of("0.") == std::string::npos;
  return *estimate.delta > 0 && !zero ? "+" + text : text;
}

std::string Wording::interval(const Estimate& estimate, double sign) const {
  if (!estimate.low) return kNoValue;
  const auto [low, high] =
      std::minmax({sign * *estimate.low, sign * *estimate.high});
  return difference(low, estimate) + " to " + difference(high, estimate);
}

std::string Wording::basis(const Estimate& estimate) {
  return estimate.pairs ? count_of(*estimate.pairs, "pair")
                        : count_of(estimate.runs, "run");
}

Column Wording::basis_column() const {
  return {results().design.matched() ? "Pairs" : "Runs", Content::kNumber};
}

Entry Wording::basis_entry(const Estimate& estimate, size_t missing_pairs) {
  const size_t count = estimate.pairs.value_or(estimate.runs);
  std::string text = std::to_string(count);
  if (estimate.pairs && missing_pairs > 0)
    text += " of " + std::to_string(count + missing_pairs);
  return {std::move(text), static_cast<double>(count)};
}

std::string Wording::with_unit(const std::string& number) const {
  if (results().metric == "f1") return number + " F1";
  return number + (in_points() ? " points of " : " in ") + metric();
}

std::string Wording::level(size_t axis, int level) const {
  const Axis& found = results().axes[axis];
  const std::string name = display(found.levels[level]);
  const bool is_word = found.levels[level].is_string() && !name.empty() &&
                       std::isdigit(static_cast<unsigned char>(name[0])) == 0;
  return is_word ? name : found.name + "=" + name;
}

std::string Wording::comparison(const Contrast& contrast) const {
  const std::vector<Json>& levels = results().axes[contrast.axis].levels;
  return display(levels[contrast.level]) + " − " +
         display(levels[contrast.baseline]);
}

std::string Wording::within(std::string text, size_t group) const {
  const std::string levels =
      describe(results(), analysis_.groups[group].within);
  if (!levels.empty()) text += " (" + levels + ")";
  return text;
}

std::string listed(const std::vector<std::string>& words) {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 == words.size() ? " and " : ", ";
    text += words[i];
  }
  return text;
}

std::string listed_briefly(std::vector<std::string> words) {
  constexpr size_t kMostListed = 6;
  if (const size_t count = words.size(); count > kMostListed) {
    words.resize(kMostListed - 1);
    words.push_back(count_of(count - words.size(), "other"));
  }
  return listed(words);
}

std::vector<std::string> axis_names(const Results& results, Role role) {
  std::vector<std::string> names;
  for (const Axis& axis : results.axes) {
    if (axis.role == role) names.push_back(axis.name);
  }
  return names;
}

std::string direction(const Results& results) {
  return (results.maximise ? "higher " : "lower ") +
         metric_title(results.metric) + " is better";
}

std::string run_ids(std::span<const Run* const> runs,
                    std::string_view separator) {
  constexpr size_t kMostListed = 50;
  std::string text;
  for (const Run* run : runs.first(std::min(runs.size(), kMostListed))) {
    if (!text.empty()) text += separator;
    text += std::to_string(run->id);
  }
  if (runs.size() <= kMostListed) return text;
  return text + " and " + count_of(runs.size() - kMostListed, "other");
}

Entry level_entry(const Axis& axis, int level) {
  if (level == kNoLevel) return {.text = kNoValue, .style = "quiet"};
  const Json& value = axis.levels[level];
  return {display(value),
          value.is_number() ? Number(value.get<double>()) : Number()};
}

}  // namespace ablate::reports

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

bool is_text(const Axis& axis, int level) {
  return axis.levels[level].is_string() || axis.level_labels.contains(level);
}

/// Quotes a name such as "- w/o CRF", which would run into its sentence.
std::string set_off(std::string name) {
  constexpr std::string_view kOpenings[] = {"-",  "−",     "–",        "+",
                                            "w/", "with ", "without ", "no "};
  const bool runs_on = std::ranges::any_of(
      kOpenings, [&](auto opening) { return name.starts_with(opening); });
  return runs_on ? "“" + name + "”" : std::move(name);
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

std::string Wording::metric() const {
  return metric_title(results(), results().metric);
}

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

std::string Wording::pairs(const Estimate& estimate, size_t missing_pairs) {
  if (!estimate.pairs || *estimate.pairs + missing_pairs < 2) return "";
  if (missing_pairs == 0)
    return std::to_string(*estimate.pairs) + " pairs of cells";
  return std::to_string(*estimate.pairs) + " of " +
         std::to_string(*estimate.pairs + missing_pairs) + " pairs of cells";
}

Column Wording::basis_column() const {
  return {results().design.matched() ? "Seeds" : "Runs", Content::kNumber};
}

Entry Wording::basis_entry(const Estimate& estimate, size_t missing_pairs) {
  const size_t count = estimate.pairs ? estimate.noise.seeds : estimate.runs;
  return {std::to_string(count), static_cast<double>(count), "",
          pairs(estimate, missing_pairs)};
}

std::string Wording::with_unit(const std::string& number) const {
  if (metric() == "F1") return number + " F1";
  return number + (in_points() ? " points of " : " in ") + metric();
}

std::string Wording::level(size_t axis, int level) const {
  const Axis& found = results().axes[axis];
  const std::string name = level_title(found, level);
  const bool is_word = is_text(found, level) && !name.empty() &&
                       std::isdigit(static_cast<unsigned char>(name[0])) == 0;
  return is_word ? set_off(name) : axis_title(found) + "=" + name;
}

std::string Wording::comparison(const Contrast& contrast) const {
  const Axis& axis = results().axes[contrast.axis];
  const auto name = [&](int level) {
    const std::string title = level_title(axis, level);
    return is_text(axis, level) ? set_off(title) : title;
  };
  return name(contrast.level) + " vs " + name(contrast.baseline);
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
    if (axis.role == role) names.push_back(axis_title(axis));
  }
  return names;
}

std::string direction(const Results& results) {
  return (results.maximise ? "higher " : "lower ") +
         metric_title(results, results.metric) + " is better";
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
  return {level_title(axis, level),
          value.is_number() ? Number(value.get<double>()) : Number()};
}

}  // namespace ablate::reports

#include "reports/render/scale.h"

#include <algorithm>
#include <cmath>

#include "reports/render/numbers.h"
#include "reports/stats/curves.h"

namespace ablate::reports {
namespace {

constexpr double kMostTicks = 6;
constexpr double kPadding = 0.04;

/// The least of 1, 2 and 5 times a power of ten that is at least `step`.
double round_step(double step) {
  const double power = std::pow(10, std::floor(std::log10(step)));
  for (const double factor : {1, 2, 5}) {
    if (step <= factor * power) return factor * power;
  }
  return 10 * power;
}

}  // namespace

void Extent::add(double value) {
  if (!std::isfinite(value)) return;
  low = std::min(low, value);
  high = std::max(high, value);
}

Scale::Scale(Extent extent, double start, double end, Spacing spacing)
    : logarithmic_(spacing == Spacing::kLogarithmic ||
                   (spacing == Spacing::kAmount && extent.low > 0 &&
                    extent.high > extent.low * kRatioForLogarithms)),
      whole_(logarithmic_ || spacing == Spacing::kWhole),
      low_(logarithmic_ ? std::log10(extent.low) : extent.low),
      high_(logarithmic_ ? std::log10(extent.high) : extent.high),
      start_(start),
      end_(end) {
  if (extent.empty()) low_ = high_ = 0;
  if (spacing == Spacing::kAmount && !logarithmic_) low_ = std::min(low_, 0.0);
  const double size = std::max(std::abs(low_), std::abs(high_));
  double room = (high_ - low_) * kPadding;
  if (room <= size * 1e-9) room = size > 1e-300 ? size / 10 : 1;
  low_ -= room;
  high_ += room;
}

double Scale::operator()(double value) const {
  const double share =
      ((logarithmic_ ? std::log10(value) : value) - low_) / (high_ - low_);
  return std::round(10 * std::lerp(start_, end_, share)) / 10;
}

std::vector<Tick> Scale::ticks() const {
  const double step =
      round_step(std::max((high_ - low_) / kMostTicks, whole_ ? 1.0 : 0.0));
  const auto decimals = static_cast<int>(-std::floor(std::log10(step)));
  const double first = std::ceil(low_ / step);
  std::vector<Tick> ticks;
  for (int i = 0; i <= kMostTicks && (first + i) * step <= high_; ++i) {
    const double at = (first + i) * step;
    const double value = logarithmic_ ? std::pow(10, at) : at;
    ticks.push_back(
        {(*this)(value), logarithmic_ || step >= 1000
                             ? abbreviated(value)
                             : fixed(value, std::max(decimals, 0))});
  }
  return ticks;
}

}  // namespace ablate::reports

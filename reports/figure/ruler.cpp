#include "reports/figure/ruler.h"

#include <algorithm>
#include <cmath>

#include "reports/render/numbers.h"

namespace ablate::reports::drawn {

Ruler::Ruler(const FigureAxis& axis, const std::vector<double>& values,
             double start, double end)
    : axis_(axis),
      extent_(extent_of(axis.range.empty() ? values : axis.range)),
      scale_(extent_, start, end,
             axis.whole && !axis.logarithmic ? Spacing::kWhole
                                             : Spacing::kLinear) {}

double Ruler::linear(double value) const {
  return axis_.logarithmic ? std::log10(std::max(value, 1e-300)) : value;
}

Extent Ruler::extent_of(const std::vector<double>& values) const {
  Extent extent;
  for (const double value : values) extent.add(linear(value));
  if (axis_.from_zero && !axis_.logarithmic) extent.add(0);
  return extent;
}

double Ruler::operator()(double value) const {
  // What lies far outside is clipped, and must stay within a viewer's numbers.
  constexpr double kFarthest = 1e4;
  return std::clamp(scale_(linear(value)), -kFarthest, kFarthest);
}

std::vector<Tick> Ruler::logarithmic_ticks() const {
  const double decades = extent_.high - extent_.low;
  const int stride = static_cast<int>(decades / 6) + 1;
  std::vector<Tick> ticks;
  for (int power = static_cast<int>(std::floor(extent_.low));
       power <= extent_.high; power += stride) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, power);
      if ((factor == 1 || decades < 2.5) && linear(value) >= extent_.low &&
          linear(value) <= extent_.high)
        ticks.push_back({(*this)(value), abbreviated(value)});
    }
  }
  return ticks;
}

std::vector<Tick> Ruler::ticks() const {
  if (axis_.ticks.empty())
    return axis_.logarithmic ? logarithmic_ticks() : scale_.ticks();
  std::vector<Tick> ticks;
  ticks.reserve(axis_.ticks.size());
  for (const auto& [value, text] : axis_.ticks)
    ticks.push_back({(*this)(value), text});
  return ticks;
}

}  // namespace ablate::reports::drawn

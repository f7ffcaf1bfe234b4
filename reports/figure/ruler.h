#pragma once

#include "reports/figure/figure.h"
#include "reports/render/scale.h"

namespace ablate::reports::drawn {

/// Places the values of one axis of a figure between two positions.
class Ruler {
 public:
  /// `values` are those that it must have room for, unless the axis has a
  /// range.
  Ruler(const FigureAxis& axis, const std::vector<double>& values, double start,
        double end);

  double operator()(double value) const;
  std::vector<Tick> ticks() const;

 private:
  double linear(double value) const;
  Extent extent_of(const std::vector<double>& values) const;
  std::vector<Tick> logarithmic_ticks() const;

  const FigureAxis& axis_;
  Extent extent_;  // Of linear() values.
  Scale scale_;
};

}  // namespace ablate::reports::drawn

#pragma once

#include <limits>
#include <vector>

#include "reports/render/document.h"

namespace ablate::reports {

/// The range of the finite values added.
struct Extent {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;

  void add(double value);
  bool empty() const { return low > high; }
};

enum class Spacing {
  kLinear,
  kWhole,  // Linear, with ticks at whole numbers only.
  kLogarithmic,
  // Logarithmic if the values are positive and far apart, and otherwise from
  // zero, so that noise looks small.
  kAmount,
};

struct Tick {
  double position = 0;
  std::string text;
};

/// Maps an extent, with some room at each end, to positions.
class Scale {
 public:
  Scale(Extent extent, double start, double end, Spacing spacing);

  /// Rounded to a tenth, which keeps pages small.
  double operator()(double value) const;

  std::vector<Tick> ticks() const;
  bool logarithmic() const { return logarithmic_; }

 private:
  bool logarithmic_;
  bool whole_;
  double low_;  // As logarithms if logarithmic_.
  double high_;
  double start_;
  double end_;
};

}  // namespace ablate::reports

#pragma once

#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <map>
#include <vector>

#include "tests/benchmarks/scoreboard.h"

namespace ablate {

/// Each figure's value in every round.
class Figures {
 public:
  void add(const std::string& name, double value) {
    auto& values = rounds_[name];
    values.insert(std::ranges::lower_bound(values, value), value);
  }

  /// Prints the median with the range, and returns the median.
  double show(const std::string& name, const std::string& unit) const {
    const auto& values = rounds_.at(name);
    Scoreboard::note(
        name, median(name), unit,
        fmt::format("{:.2f} to {:.2f}", values.front(), values.back()));
    return median(name);
  }

  double median(const std::string& name) const {
    auto values = rounds_.at(name);
    return boost::math::statistics::median(values);
  }
  double worst(const std::string& name) const {
    return rounds_.at(name).back();
  }

 private:
  std::map<std::string, std::vector<double>> rounds_;
};

}  // namespace ablate

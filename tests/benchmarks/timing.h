#pragma once

#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <chrono>
#include <functional>
#include <vector>

namespace ablate {

inline double milliseconds_for(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(
             std::chrono::steady_clock::now() - start)
      .count();
}

inline double median_of(size_t rounds, const std::function<double()>& measure) {
  std::vector<double> figures(rounds);
  std::ranges::generate(figures, measure);
  return boost::math::statistics::median(figures);
}

inline double median_milliseconds(const std::function<void()>& action) {
  return median_of(5, [&] { return milliseconds_for(action); });
}

}  // namespace ablate

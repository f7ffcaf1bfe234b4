#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>

namespace ablate {

inline double milliseconds_for(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(
             std::chrono::steady_clock::now() - start)
      .count();
}

inline double median_milliseconds(const std::function<void()>& action) {
  std::array<double, 5> times{};
  for (double& time : times) time = milliseconds_for(action);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace ablate

#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <string>

namespace ablate {

/// Prints each figure beside its target.
class Scoreboard {
 public:
  /// Returns the exit status: 1 if a target was missed, 2 on an error.
  template <typename Benchmark>
  static int run(const Benchmark& benchmark) noexcept {
    try {
      Scoreboard board;
      benchmark(board);
      return board.missed_ ? 1 : 0;
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s\n", error.what());
      return 2;
    }
  }

  static void note(const std::string& name, double value,
                   const std::string& unit, const std::string& remark = "") {
    fmt::print("{:<62} {:>9.2f} {:<7}{}\n", name, value, unit, remark);
    std::fflush(stdout);
  }

  void at_most(const std::string& name, double value, double target,
               const std::string& unit) {
    note(name, value, unit, judge(value <= target, "at most", target));
  }

  void at_least(const std::string& name, double value, double target,
                const std::string& unit) {
    note(name, value, unit, judge(value >= target, "at least", target));
  }

 private:
  std::string judge(bool met, const char* bound, double target) {
    missed_ = missed_ || !met;
    return fmt::format("{} {:g}{}", bound, target, met ? "" : "  MISSED");
  }

  bool missed_ = false;
};

}  // namespace ablate

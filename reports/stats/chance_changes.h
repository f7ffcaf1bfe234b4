#pragma once

// Which examples changed by more than a change of seed would change them.

#include <array>
#include <span>

#include "reports/stats/results.h"

namespace ablate::reports {

/// More seeds than this are pooled, as each doubles the work.
constexpr size_t kMostBlocks = 6;

/// What one example gained in each of some independent blocks of runs.
using BlockGains = std::array<double, kMostBlocks>;

/// Between equal levels, a block's gains are as likely with their signs
/// reversed. Reversing them in every way shows how many examples would look
/// steady by chance, and the cut-off is set so that those are at most a fifth
/// of the ones that pass it.
class ChanceFilter {
 public:
  /// Needs two blocks or more.
  ChanceFilter(std::span<const BlockGains* const> examples, size_t blocks);

  bool passes(const BlockGains& gains) const;

  /// How many of the examples are expected to pass by chance.
  double by_chance() const { return by_chance_; }

 private:
  std::optional<size_t> cut_off_;  // Absent if no example passes.
  double by_chance_ = 0;
};

}  // namespace ablate::reports

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace ablate {

/// Every process below this one.
std::vector<int> descendants();

/// The processor time of these, and of all that they or this process waited
/// for.
double cpu_seconds(const std::vector<int>& processes);

/// Bytes in memory. Quick, but counts a shared page once for each process.
std::int64_t resident_bytes(const std::vector<int>& processes);

/// The most bytes that it has had in memory since it was last asked. Nothing if
/// the kernel cannot start that count again.
std::optional<std::int64_t> take_peak_bytes(int process);

/// Bytes in memory, with shared pages counted once.
struct ProportionalBytes {
  std::int64_t all = 0;
  std::int64_t unreclaimable =
      0;  // Without the files that the kernel can drop.
};

ProportionalBytes proportional_bytes(const std::vector<int>& processes);

}  // namespace ablate

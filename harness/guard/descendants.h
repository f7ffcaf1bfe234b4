#pragma once

#include <cstdint>
#include <vector>

namespace ablate {

/// Every process below this one.
std::vector<int> descendants();

/// Bytes in memory. Quick, but counts a shared page once for each process.
std::int64_t resident_bytes(const std::vector<int>& processes);

/// Bytes that the kernel cannot drop, with shared pages counted once.
std::int64_t unreclaimable_bytes(const std::vector<int>& processes);

}  // namespace ablate

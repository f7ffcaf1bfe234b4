#pragma once

#include <algorithm>
#include <cstdint>

namespace ablate {

constexpr std::int64_t kLogPartBytes = std::int64_t{32} << 20;

/// The seconds between two samples of what a job uses. They thin out as it goes
/// on, so that a job of days has a few thousand.
inline double sampling_interval(double seconds_so_far) {
  return std::clamp(seconds_so_far / 100, 1.0, 60.0);
}

/// What ablate-guard writes to its standard output as a job ends, as raw bytes.
struct GuardReport {
  std::int64_t peak_memory = 0;
  int wait_status = 0;
  int start_errno = 0;  // Why the command could not start.
  int log_errno = 0;    // Why some of the log could not be written.
  bool over_memory = false;
  bool log_rotated = false;
  bool awaits_job = false;  // The job succeeded, and its runner lives on.
};

}  // namespace ablate

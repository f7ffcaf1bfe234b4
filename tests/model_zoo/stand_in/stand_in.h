#pragma once

// A device that stands in for a GPU. It computes with the CPU's kernels, but
// the host cannot read its memory, it refuses tensors from another device, and
// it has CUDA's own operators with the rules that PyTorch's source gives them.

#include <c10/core/Device.h>

#include <cstdint>
#include <limits>
#include <map>
#include <string>

namespace ablate::testing {

struct StandInOptions {
  /// Before Ampere, as a V100 is, there is no flash attention and no bf16.
  bool ampere = true;
  /// Counts what operators would do without doing it, so any model fits.
  bool dry = false;
  /// Beyond this many bytes, allocation throws c10::OutOfMemoryError.
  std::int64_t memory = std::numeric_limits<std::int64_t>::max();
  /// An operator, or a kernel of Ablate's, whose first result is to be a tenth
  /// too large.
  std::string wrong;
  /// One that is to throw.
  std::string missing;
};

struct DeviceCounts {
  /// Operators that compute or copy. A view or an allocation is not one.
  std::int64_t launches = 0;
  /// What they read and write, with each operand counted once.
  std::int64_t bytes = 0;
  /// How often the host waits for the device.
  std::int64_t syncs = 0;
  std::int64_t peak_memory = 0;
  std::map<std::string, std::int64_t> launches_of;  // As in "aten::mm".
};

/// Sets the device up afresh. The first call must come before any backward
/// pass, and leaves the process unable to use a real GPU.
c10::Device stand_in_device(const StandInOptions& options = {});

/// What may be changed at any time.
StandInOptions& stand_in_options();

/// Since this was last called.
DeviceCounts take_counts();

}  // namespace ablate::testing

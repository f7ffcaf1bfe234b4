#pragma once

#include <thread>

#include "harness/queue/queue.h"

namespace ablate {

/// While it exists, appends what nvidia-smi says of an attempt's GPUs to the
/// attempt's usage file. It does nothing for one that has none.
class GpuMeter {
 public:
  /// The attempt's processes are those below `root_pid`.
  GpuMeter(const Assignment& assignment, int root_pid);

 private:
  std::jthread thread_;
};

}  // namespace ablate

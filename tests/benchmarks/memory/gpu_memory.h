#pragma once

#include <cstdio>
#include <cstdlib>
#include <future>
#include <memory>
#include <stdexcept>
#include <stop_token>

namespace ablate::testing {

/// How far the memory in use on a machine's GPUs rises, by the driver's own
/// count. That includes CUDA's context and libtorch's cache, as placement must.
/// The cache only grows, so occasional readings find the peak.
class GpuMemoryWatch {
 public:
  GpuMemoryWatch() = default;
  GpuMemoryWatch(const GpuMemoryWatch&) = delete;
  GpuMemoryWatch& operator=(const GpuMemoryWatch&) = delete;
  ~GpuMemoryWatch() { stop_.request_stop(); }

  /// Ends the watch.
  double peak_bytes() {
    stop_.request_stop();
    return peak_.get() - before_;
  }

 private:
  /// An empty line ends each reading. The loop ends when its output is closed.
  static constexpr auto kReadings =
      "while nvidia-smi --query-gpu=memory.used --format=csv,noheader,nounits "
      "&& echo; do sleep 0.2; done";

  double next_reading() const {
    double mebibytes = 0;
    for (char line[256];
         output_ && std::fgets(line, sizeof line, output_.get()) != nullptr;) {
      if (line[0] == '\n') return mebibytes * (1 << 20);
      mebibytes += std::strtod(line, nullptr);
    }
    throw std::runtime_error("nvidia-smi does not tell the memory in use");
  }

  // Not started from the thread, since the caller goes on to set variables.
  std::unique_ptr<FILE, int (*)(FILE*)> output_{
      // NOLINTNEXTLINE(bugprone-command-processor): the command is fixed.
      ::popen(kReadings, "re"), ::pclose};
  double before_ = next_reading();
  std::stop_source stop_;
  std::future<double> peak_ = std::async(std::launch::async, [this] {
    double peak = before_;
    while (!stop_.stop_requested()) peak = std::max(peak, next_reading());
    return peak;
  });
};

}  // namespace ablate::testing

#pragma once

#include <chrono>
#include <string>

namespace ablate {

/// Appends the CPU and memory use of this process's descendants to a file, from
/// which the worker takes it whenever the database is there.
class UsageLog {
 public:
  explicit UsageLog(std::string path);

  /// Does nothing until the next sample is due.
  void sample();

 private:
  double elapsed() const;

  std::string path_;
  std::chrono::steady_clock::time_point started_ =
      std::chrono::steady_clock::now();
  double due_ = 1;
  double last_seconds_ = 0;
  double last_cpu_seconds_;
};

}  // namespace ablate

#include "harness/guard/usage_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "harness/guard/descendants.h"
#include "harness/guard/report.h"

namespace ablate {

UsageLog::UsageLog(std::string path)
    : path_(std::move(path)), last_cpu_seconds_(cpu_seconds(descendants())) {}

double UsageLog::elapsed() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                       started_)
      .count();
}

void UsageLog::sample() {
  const double seconds = elapsed();
  if (seconds < due_) return;
  const auto processes = descendants();
  // The time of a process that nobody waited for is lost when it ends.
  const double cpu = cpu_seconds(processes);
  const double cpus =
      std::max(0.0, cpu - last_cpu_seconds_) / (seconds - last_seconds_);
  auto memory = processes.size() > 1 ? proportional_bytes(processes).all : 0;
  if (memory == 0) memory = resident_bytes(processes);
  last_seconds_ = seconds;
  last_cpu_seconds_ = cpu;
  // Counting a large job's pages is slow, and may take a fiftieth of a core.
  due_ = seconds +
         std::max(sampling_interval(seconds), 50 * (elapsed() - seconds));

  const int file =
      ::open(path_.c_str(),
             O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0666);
  if (file < 0) return;
  ::dprintf(file, "{\"seconds\":%.3f,\"busy\":%.3f,\"memory\":%ld}\n", seconds,
            cpus, memory);
  ::close(file);
}

}  // namespace ablate

#include "harness/scheduler/gpu_meter.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <condition_variable>
#include <fstream>
#include <sstream>

#include "common/files.h"
#include "harness/guard/report.h"
#include "harness/scheduler/nvidia_smi.h"

namespace ablate {
namespace {

/// Nothing for "[N/A]" and the like.
std::optional<std::int64_t> reading_of(const std::string& field) {
  std::int64_t number = 0;
  const char* end = field.data() + field.size();
  return std::from_chars(field.data(), end, number).ec == std::errc()
             ? std::optional(number)
             : std::nullopt;
}

bool descends_from(std::int64_t pid, int ancestor) {
  while (pid > 1 && pid != ancestor) {
    std::ifstream status(fmt::format("/proc/{}/status", pid));
    pid = 0;
    for (std::string word; status >> word && word != "PPid:";) {
    }
    status >> pid;
  }
  return pid == ancestor;
}

class GpuSampler {
 public:
  GpuSampler(const Assignment& assignment, int root_pid, std::stop_token stop)
      : cards_(fmt::format("--id={}", fmt::join(assignment.gpus, ","))),
        shared_(assignment.gpu_share > 0),
        root_pid_(root_pid),
        stop_(std::move(stop)) {}

  /// A line for each card.
  std::string sample(double seconds) const {
    const auto cards = query("--query-gpu=uuid,utilization.gpu,memory.used");
    const auto own = shared_ ? own_mebibytes() : Mebibytes();
    std::string lines;
    for (const auto& fields : cards) {
      const auto& uuid = fields[0];
      Json line = {{"seconds", std::round(seconds * 1000) / 1000},
                   {"gpu", uuid}};
      if (const auto percent = reading_of(fields[1]))
        line["busy"] = static_cast<double>(*percent) / 100;
      if (const auto used = reading_of(fields[2]); used && !shared_)
        line["memory"] = *used << 20;
      if (own.contains(uuid)) line["memory"] = own.at(uuid) << 20;
      lines += to_text(line) + '\n';
    }
    return lines;
  }

 private:
  using Mebibytes = std::map<std::string, std::int64_t>;  // By card.

  /// The rows, of three fields of which the first is a card's UUID.
  std::vector<std::vector<std::string>> query(const char* fields) const {
    std::istringstream lines(
        run_nvidia_smi({cards_, fields, "--format=csv,noheader,nounits"}, stop_)
            .output);
    std::vector<std::vector<std::string>> rows;
    for (std::string line; std::getline(lines, line);) {
      auto row = nvidia_smi_fields(line);
      if (row.size() == 3 && row[0].starts_with("GPU-"))
        rows.push_back(std::move(row));
    }
    return rows;
  }

  /// Empty in a container, where the driver has other numbers for processes.
  Mebibytes own_mebibytes() const {
    Mebibytes own;
    for (const auto& fields :
         query("--query-compute-apps=gpu_uuid,pid,used_memory")) {
      const auto used = reading_of(fields[2]);
      if (used && descends_from(reading_of(fields[1]).value_or(0), root_pid_))
        own[fields[0]] += *used;
    }
    return own;
  }

  std::string cards_;
  bool shared_;
  int root_pid_;
  std::stop_token stop_;
};

void meter_gpus(const std::stop_token& stop, const Assignment& assignment,
                int root_pid) {
  using Seconds = std::chrono::duration<double>;
  constexpr double kFirstPause = 2;
  constexpr double kShortestPause = 5;
  const auto started = std::chrono::steady_clock::now();
  const auto elapsed = [&] {
    return Seconds(std::chrono::steady_clock::now() - started).count();
  };
  const GpuSampler sampler(assignment, root_pid, stop);
  const auto file = assignment.attempt.folder.usage();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any woken;
  for (double pause = kFirstPause;
       !woken.wait_for(lock, stop, Seconds(pause),
                       [&] { return stop.stop_requested(); });) {
    const double seconds = elapsed();
    try {
      const auto lines = sampler.sample(seconds);
      write_all(
          Descriptor(file, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK).number(),
          lines, file);
    } catch (const std::exception&) {
      // nvidia-smi is missing or hangs, or the disk is full. The job goes on.
      return;
    }
    pause = std::max({kShortestPause, sampling_interval(seconds),
                      20 * (elapsed() - seconds)});
  }
}

}  // namespace

GpuMeter::GpuMeter(const Assignment& assignment, int root_pid) {
  if (!assignment.gpus.empty())
    thread_ = std::jthread(meter_gpus, std::cref(assignment), root_pid);
}

}  // namespace ablate

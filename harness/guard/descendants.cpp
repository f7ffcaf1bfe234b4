#include "harness/guard/descendants.h"

#include <sys/times.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace ablate {
namespace {

std::filesystem::path proc_folder(int pid) {
  return "/proc/" + std::to_string(pid);
}

void add_children(int pid, std::vector<int>& found) {
  std::error_code gone;
  for (std::filesystem::directory_iterator
           thread(proc_folder(pid) / "task", gone),
       end;
       !gone && thread != end; thread.increment(gone)) {
    std::ifstream children(thread->path() / "children");
    for (int child = 0; children >> child;) found.push_back(child);
  }
}

}  // namespace

std::vector<int> descendants() {
  std::vector<int> found;
  add_children(::getpid(), found);
  size_t visited = 0;
  while (visited < found.size()) add_children(found[visited++], found);
  return found;
}

double cpu_seconds(const std::vector<int>& processes) {
  // In /proc/PID/stat, these come between the name and the four times.
  constexpr int kFieldsBefore = 11;
  tms own{};
  ::times(&own);
  std::int64_t ticks = own.tms_cutime + own.tms_cstime;
  for (const int pid : processes) {
    std::string status;
    std::getline(std::ifstream(proc_folder(pid) / "stat"), status, '\0');
    std::istringstream fields(status.substr(status.rfind(')') + 1));
    std::string skipped;
    for (int i = 0; i < kFieldsBefore; ++i) fields >> skipped;
    std::int64_t time = 0;
    for (int i = 0; i < 4 && fields >> time; ++i) ticks += time;
  }
  return static_cast<double>(ticks) /
         static_cast<double>(::sysconf(_SC_CLK_TCK));
}

std::int64_t resident_bytes(const std::vector<int>& processes) {
  std::int64_t total = 0;
  for (const int pid : processes) {
    std::int64_t mapped = 0;
    std::int64_t resident = 0;
    std::ifstream(proc_folder(pid) / "statm") >> mapped >> resident;
    total += resident * ::sysconf(_SC_PAGESIZE);
  }
  return total;
}

std::optional<std::int64_t> take_peak_bytes(int process) {
  constexpr int kResetPeak = 5;
  std::ifstream status(proc_folder(process) / "status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  std::int64_t kibibytes = 0;
  std::ofstream reset(proc_folder(process) / "clear_refs");
  if (!(status >> kibibytes) || !(reset << kResetPeak << std::flush))
    return std::nullopt;
  return kibibytes * 1024;
}

ProportionalBytes proportional_bytes(const std::vector<int>& processes) {
  std::int64_t all = 0;
  std::int64_t in_files = 0;
  for (const int pid : processes) {
    std::ifstream summary(proc_folder(pid) / "smaps_rollup");
    std::int64_t kibibytes = 0;
    for (std::string word; summary >> word;) {
      // Before Linux 5.3 there is only the first of these.
      if (word == "Pss:" && summary >> kibibytes) all += kibibytes;
      if (word == "Pss_File:" && summary >> kibibytes) in_files += kibibytes;
    }
  }
  return {all * 1024, (all - in_files) * 1024};
}

}  // namespace ablate

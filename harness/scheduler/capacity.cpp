#include "harness/scheduler/capacity.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "harness/scheduler/devices.h"
#include "harness/system/host.h"
#include "harness/system/process.h"
#include "schema/digest.h"

namespace ablate {
namespace {

/// The first two positive numbers in a file; 0 for "max", -1 or no file.
std::pair<std::int64_t, std::int64_t> numbers_in(
    const std::filesystem::path& file) {
  std::int64_t first = 0;
  std::int64_t second = 0;
  std::ifstream(file) >> first >> second;
  return {std::max<std::int64_t>(first, 0), second};
}

void tighten(const std::filesystem::path& group, CgroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (const auto bytes = numbers_in(group / name).first; bytes > 0) {
      limits.memory = std::min(limits.memory.value_or(bytes), bytes);
    }
  }
  const std::pair version_one = {numbers_in(group / "cpu.cfs_quota_us").first,
                                 numbers_in(group / "cpu.cfs_period_us").first};
  for (const auto& [quota, period] :
       {numbers_in(group / "cpu.max"), version_one}) {
    if (quota == 0 || period == 0) continue;
    const double cpus =
        static_cast<double>(quota) / static_cast<double>(period);
    limits.cpus = std::min(limits.cpus.value_or(cpus), cpus);
  }
}

std::string list_gpus() {
  if (!find_program("nvidia-smi")) return {};
  const auto finished = run_to_end(
      {.arguments = {"nvidia-smi", "--query-gpu=index,uuid,compute_cap",
                     "--format=csv,noheader"}});
  return finished.exit.succeeded() ? finished.output : "";
}

}  // namespace

CgroupLimits cgroup_limits(const std::string& membership,
                           const std::filesystem::path& mount) {
  CgroupLimits limits;
  std::istringstream lines(membership);
  for (std::string id, controllers, path;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
       std::getline(lines, path);) {
    auto group = mount / controllers;
    tighten(group, limits);
    for (const auto& part : std::filesystem::path(path).relative_path())
      tighten(group /= part, limits);
  }
  return limits;
}

std::vector<Gpu> visible_gpus(const std::string& listing,
                              const std::optional<std::string>& visible) {
  constexpr double kFirstWithBf16 = 8.0;
  std::vector<Gpu> installed;
  std::istringstream lines(listing);
  for (std::string index, uuid, capability;
       std::getline(lines, index, ',') &&
       std::getline(lines >> std::ws, uuid, ',') &&
       std::getline(lines, capability);) {
    // By UUID, since CUDA and nvidia-smi may number devices differently.
    auto& gpu = installed.emplace_back(Gpu{.id = uuid});
    const double version = std::strtod(capability.c_str(), nullptr);
    if (version > 0 && version < kFirstWithBf16) gpu.lacks = {"bf16"};
  }
  if (!visible) return installed;

  std::vector<Gpu> gpus;
  std::istringstream names(*visible);
  // As in CUDA, the list ends at its first invalid entry.
  for (std::string name; std::getline(names >> std::ws, name, ',');) {
    const bool numbered =
        name.find_first_not_of("0123456789") == std::string::npos;
    if (name.empty() ||
        (!numbered && !name.starts_with("GPU-") && !name.starts_with("MIG-")))
      break;
    auto& gpu = gpus.emplace_back(Gpu{.id = name});
    for (size_t index = 0; index < installed.size(); ++index) {
      if (name == std::to_string(index) ||
          installed[index].id.starts_with(name)) {
        gpu.lacks = installed[index].lacks;
      }
    }
  }
  return gpus;
}

Capacity measure_capacity() {
  cpu_set_t allowed{};
  ::sched_getaffinity(0, sizeof allowed, &allowed);
  std::ostringstream membership;
  membership << std::ifstream("/proc/self/cgroup").rdbuf();
  const auto limits = cgroup_limits(membership.str(), "/sys/fs/cgroup");
  const std::int64_t installed =
      ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  const int cores = CPU_COUNT(&allowed);
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const auto mask =
      sha256({reinterpret_cast<const char*>(&allowed), sizeof allowed});
  Capacity capacity{
      .pool = fmt::format("{} {}", host_name(), mask.substr(0, 8)),
      .cpus = std::max(
          1, std::min(cores, static_cast<int>(limits.cpus.value_or(cores)))),
      .memory = std::min(installed, limits.memory.value_or(installed)),
      .gpus = visible_gpus(list_gpus(),
                           visible ? std::optional(visible) : std::nullopt)};
  if (!capacity.gpus.empty()) capacity.gpu_fault = runner_gpu_fault();
  return capacity;
}

std::int64_t kernel_oom_kills() {
  std::ifstream counters("/proc/vmstat");
  std::int64_t value = 0;
  for (std::string name; counters >> name >> value;) {
    if (name == "oom_kill") return value;
  }
  return 0;
}

}  // namespace ablate

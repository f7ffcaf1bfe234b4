#include "harness/scheduler/capacity.h"

#include <gtest/gtest.h>

#include "tests/support/files.h"

namespace ablate::testing {
namespace {

TEST(Capacity, TheTightestControlGroupOnThePathCounts) {
  const ScratchFolder mount;
  mount.write("user/cpu.max", "250000 100000\n");
  mount.write("user/memory.max", "max\n");
  mount.write("user/job/cpu.max", "max 100000\n");
  mount.write("user/job/memory.max", "1073741824\n");
  mount.write("other/memory.max", "1\n");
  const auto limits = cgroup_limits("0::/user/job\n", mount.path());
  EXPECT_EQ(limits.cpus, 2.5);
  EXPECT_EQ(limits.memory, 1 << 30);
  EXPECT_EQ(cgroup_limits("0::/\n", mount.path()).cpus, std::nullopt);
}

TEST(Capacity, ReadsVersionOneGroupsAsAContainerMountsThem) {
  const ScratchFolder mount;
  mount.write("cpu,cpuacct/cpu.cfs_quota_us", "400000\n");
  mount.write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  mount.write("memory/memory.limit_in_bytes", "2048\n");
  const auto limits = cgroup_limits(
      "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n", mount.path());
  EXPECT_EQ(limits.cpus, 4);
  EXPECT_EQ(limits.memory, 2048);
}

TEST(Capacity, OnlyInheritedGpusAreUsed) {
  const std::string listing = "0, GPU-aaa, 7.5\n1, GPU-bbb, 9.0\n";
  const auto seen = [&](const std::optional<std::string>& visible) {
    return to_text(visible_gpus(listing, visible));
  };
  EXPECT_EQ(
      seen(std::nullopt),
      R"([{"id":"GPU-aaa","lacks":["bf16"]},{"id":"GPU-bbb","lacks":[]}])");
  EXPECT_EQ(seen("1,0"),
            R"([{"id":"1","lacks":[]},{"id":"0","lacks":["bf16"]}])");
  EXPECT_EQ(seen("GPU-aa"), R"([{"id":"GPU-aa","lacks":["bf16"]}])");
  EXPECT_EQ(seen(""), "[]");
  EXPECT_EQ(seen("-1"), "[]");
}

}  // namespace
}  // namespace ablate::testing

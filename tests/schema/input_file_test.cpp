#include "schema/input_file.h"

#include <gtest/gtest.h>

#include "tests/support/files.h"

namespace ablate::testing {
namespace {

TEST(InputFile, FollowsContentAndNotTimes) {
  const ScratchFolder folder;
  const auto path = folder.write("data.txt", "abc");
  const auto written = std::filesystem::last_write_time(path);
  const auto input = describe_input(path);
  EXPECT_EQ(input.sha256,
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");

  folder.write("data.txt", "abd");
  std::filesystem::last_write_time(path, written);
  EXPECT_FALSE(is_unchanged(input));
  folder.write("data.txt", "abc");
  EXPECT_TRUE(is_unchanged(input));
  std::filesystem::remove(path);
  EXPECT_FALSE(is_unchanged(input));
}

}  // namespace
}  // namespace ablate::testing

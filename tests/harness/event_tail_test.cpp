#include "harness/scheduler/event_tail.h"

#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/files.h"

namespace ablate::testing {
namespace {

std::vector<std::int64_t> steps_read(EventTail& tail, bool writer_ended) {
  std::vector<std::int64_t> steps;
  while (const auto events = tail.read(writer_ended)) {
    for (const auto& event : *events)
      steps.push_back(std::get<PointsEvent>(event).step);
  }
  return steps;
}

std::string point_line(int step) {
  return format_event(PointsEvent{step, {{"loss", 1}}});
}

TEST(EventTail, WaitsForTheRestOfALine) {
  const ScratchFolder folder;
  const auto second = point_line(2);
  const auto file =
      folder.write("events", point_line(1) + "\r\n\n" + second.substr(0, 9));
  EventTail tail(file, 0);
  EXPECT_EQ(steps_read(tail, false), (std::vector<std::int64_t>{1}));
  std::ofstream(file, std::ios::app) << second.substr(9);
  EXPECT_TRUE(steps_read(tail, false).empty());
  EXPECT_EQ(steps_read(tail, true), (std::vector<std::int64_t>{2}));
  EXPECT_EQ(tail.offset(), std::filesystem::file_size(file));
  EXPECT_EQ(tail.warning(), std::nullopt);
}

TEST(EventTail, ReadsEveryLineOfALargeFileOnce) {
  const ScratchFolder folder;
  std::string text;
  std::vector<std::int64_t> steps;
  for (int step = 0; step < 70'000; ++step) {
    text +=
        point_line(step) + std::string(step == 100 ? 3 << 20 : 0, ' ') + '\n';
    steps.push_back(step);
  }
  EventTail tail(folder.write("events", text), 0);
  EXPECT_EQ(steps_read(tail, true), steps);
}

TEST(EventTail, SkipsBadLinesAndKnowsWhenOneHeldAResult) {
  const ScratchFolder folder;
  const auto file =
      folder.write("events", "oops\n" + std::string(9 << 20, 'x') + '\n' +
                                 point_line(3) + '\n');
  EventTail tail(file, 0);
  EXPECT_EQ(steps_read(tail, false), (std::vector<std::int64_t>{3}));
  EXPECT_EQ(tail.warning(),
            "line 1 of its events file was skipped: it is not a JSON object (2 "
            "lines were skipped in all)");
  EXPECT_EQ(tail.lost_result(), std::nullopt);
  std::ofstream(file, std::ios::app) << R"({"split": "test", "exam)";
  steps_read(tail, true);
  EXPECT_EQ(tail.lost_result(),
            "line 4 of its events file was skipped: it is not a JSON object");
}

}  // namespace
}  // namespace ablate::testing

#include "harness/queue/time_left.h"

#include <gtest/gtest.h>

namespace ablate {
namespace {

RunningJob paced_job(std::int64_t step, double total) {
  RunningJob job;
  job.kind = "command";
  job.seconds = static_cast<double>(step) * 2;
  job.step = step;
  job.total_steps = total;
  job.seconds_per_step = 2;
  return job;
}

TEST(TimeLeft, AQueuedJobWaitsForAPlace) {
  const auto left = estimate_time_left(
      {paced_job(10, 100), paced_job(40, 100)},
      {{"command", KindTimes{.queued = 1, .queued_work = 1}}});
  EXPECT_EQ(left.of_running[0], 180);
  EXPECT_EQ(left.of_running[1], 120);
  EXPECT_EQ(left.seconds, 120 + 200);
}

TEST(TimeLeft, AJobThatOutlastsTheOthersHasNoEstimate) {
  RunningJob job;
  job.kind = "command";
  const KindTimes finished{.done_seconds = 60, .done_work = 2};
  job.seconds = 10;
  EXPECT_EQ(estimate_time_left({job}, {{"command", finished}}).seconds, 20);
  job.seconds = 31;
  const auto left = estimate_time_left({job}, {{"command", finished}});
  EXPECT_FALSE(left.seconds);
  EXPECT_TRUE(left.overdue);
}

TEST(TimeLeft, AStalledJobHasNoEstimate) {
  RunningJob job = paced_job(90, 100);
  job.seconds_since_step = 21;
  EXPECT_FALSE(estimate_time_left({job}, {}).seconds);
}

}  // namespace
}  // namespace ablate

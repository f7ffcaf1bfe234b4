#include "harness/queue/time_left.h"

#include <algorithm>
#include <ranges>

namespace ablate {
namespace {

using Kinds = std::map<std::string, KindTimes>;

/// Negative if the job should have ended by now.
std::optional<double> left_by_steps(const RunningJob& job,
                                    const KindTimes& kind) {
  const auto total = job.total_steps ? job.total_steps : kind.usual_steps;
  if (!total || !job.step) return std::nullopt;
  const double steps = *total - static_cast<double>(*job.step);
  if (steps < 0) return -1;
  if (steps == 0 || !job.seconds_per_step) return std::nullopt;
  return steps * *job.seconds_per_step - job.seconds_since_step;
}

/// A kind with no timed job is taken to be like the mean of the others.
std::optional<double> seconds_per_work(const Kinds& kinds,
                                       const KindTimes& kind) {
  if (kind.done_work > 0) return kind.done_seconds / kind.done_work;
  double sum = 0;
  int timed = 0;
  for (const KindTimes& other : kinds | std::views::values) {
    if (other.done_work <= 0) continue;
    sum += other.done_seconds / other.done_work;
    ++timed;
  }
  return timed > 0 ? std::optional(sum / timed) : std::nullopt;
}

}  // namespace

TimeLeft estimate_time_left(const std::vector<RunningJob>& running,
                            Kinds kinds) {
  TimeLeft left;
  for (const RunningJob& job : running) {
    KindTimes& kind = kinds[job.kind];
    const auto own = left.of_running.emplace_back(left_by_steps(job, kind));
    if (own.value_or(0) <= 0) continue;
    kind.done_seconds += job.seconds + *own;
    kind.done_work += job.work;
  }
  bool known = !running.empty();
  double sum = 0;
  double longest = 0;
  for (size_t i = 0; i < running.size(); ++i) {
    const RunningJob& job = running[i];
    std::optional<double>& own = left.of_running[i];
    if (const auto rate = seconds_per_work(kinds, kinds[job.kind]);
        rate && !own)
      own = job.work * *rate - job.seconds;
    if (own && (*own <= 0 || job.silent_seconds)) {
      left.overdue = true;
      own.reset();
    }
    known = known && own;
    sum += own.value_or(0);
    longest = std::max(longest, own.value_or(0));
  }
  for (const KindTimes& kind : kinds | std::views::values) {
    const auto rate = seconds_per_work(kinds, kind);
    known = known && rate;
    sum += kind.queued_work * rate.value_or(0);
    longest = std::max(longest, kind.largest_queued * rate.value_or(0));
  }
  if (known) {
    left.seconds =
        std::max({1.0, longest, sum / static_cast<double>(running.size())});
  }
  return left;
}

}  // namespace ablate

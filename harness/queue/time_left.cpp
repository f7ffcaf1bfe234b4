#include "harness/queue/time_left.h"

#include <algorithm>
#include <queue>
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

/// Gives each queued job the first place that a running one leaves free.
std::optional<double> last_end(
    const std::vector<std::optional<double>>& running, const Kinds& kinds) {
  std::priority_queue<double, std::vector<double>, std::greater<>> ends;
  double last = 1;
  const auto add = [&](double end) {
    ends.push(end);
    last = std::max(last, end);
  };
  for (const auto& left : running) add(*left);
  for (const KindTimes& kind : kinds | std::views::values) {
    const auto rate = seconds_per_work(kinds, kind);
    if (!rate) return std::nullopt;
    last = std::max(last, kind.largest_queued * *rate);
    for (std::int64_t i = 0; i < kind.queued; ++i) {
      const double start = ends.top();
      ends.pop();
      add(start + *rate * kind.queued_work / static_cast<double>(kind.queued));
    }
  }
  return last;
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
  }
  if (!running.empty() && std::ranges::all_of(left.of_running, [](auto own) {
        return own.has_value();
      }))
    left.seconds = last_end(left.of_running, kinds);
  return left;
}

}  // namespace ablate

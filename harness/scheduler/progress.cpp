#include "harness/scheduler/progress.h"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <ranges>

#include "harness/queue/pruning.h"
#include "harness/system/console.h"
#include "harness/system/host.h"

namespace ablate {
namespace {

std::string summary_of(const Progress& progress) {
  auto line =
      fmt::format("{} of {} done, {} running", progress.ended,
                  count_of(progress.jobs, "job"), progress.running.size());
  if (const auto left = progress.left.seconds) {
    line += fmt::format(", about {} left", format_duration(*left));
  } else if (!progress.running.empty()) {
    line += ", time left unknown";
  }
  return line;
}

std::string bar_of(const Progress& progress) {
  constexpr std::int64_t kWidth = 24;
  const auto filled =
      kWidth * progress.ended / std::max<std::int64_t>(progress.jobs, 1);
  return fmt::format("[{:#<{}}{:.<{}}] ", "", filled, "", kWidth - filled);
}

void announce(const EndedAttempt& attempt) {
  say(fmt::format("{:<9} {} ({}){}", attempt.state, attempt.label,
                  format_duration(attempt.seconds),
                  attempt.error ? ": " + *attempt.error : ""));
  if (attempt.warning)
    say(fmt::format("warning:  {}: {}", attempt.label, *attempt.warning));
}

}  // namespace

std::vector<std::string> progress_lines(const Progress& progress) {
  constexpr size_t kMostShown = 8;
  std::vector<std::string> lines = {summary_of(progress)};
  for (const auto& job : progress.running | std::views::take(kMostShown)) {
    auto line =
        fmt::format("  {}  {}", job.label, format_duration(job.seconds));
    if (job.step) line += fmt::format("  step {}", *job.step);
    if (job.step && job.total_steps)
      line += fmt::format(" of {:.0f}", *job.total_steps);
    for (const auto& [metric, value] : job.values | std::views::take(1))
      line += fmt::format("  {} {:.4g}", metric, value);
    if (job.host != host_name()) line += "  on " + job.host;
    std::ranges::replace(line, '\n', ' ');
    lines.push_back(std::move(line));
  }
  return lines;
}

ProgressDisplay::ProgressDisplay(Database& database,
                                 std::optional<std::int64_t> study)
    : database_(database),
      study_(study),
      seen_until_(database_time(database)),
      thread_([this](const std::stop_token& stop) { follow(stop); }) {}

ProgressDisplay::~ProgressDisplay() {
  thread_.request_stop();
  thread_.join();
  show_live_lines({});
}

void ProgressDisplay::follow(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any woken;
  Clock::duration pause = std::chrono::milliseconds(500);
  for (bool last = false; !last;) {
    last = woken.wait_for(lock, stop, pause,
                          [&] { return stop.stop_requested(); });
    const auto began = Clock::now();
    try {
      update(last);
    } catch (const std::exception&) {
      // The worker reports trouble with the database; this catches up later.
      continue;
    }
    // However large the study, watching it takes a twentieth of a core.
    pause = std::max<Clock::duration>(std::chrono::milliseconds(500),
                                      20 * (Clock::now() - began));
  }
}

void ProgressDisplay::update(bool last) {
  const auto ended = attempts_ended_after(database_, seen_until_, study_);
  for (const auto& attempt : ended) announce(attempt);
  if (!ended.empty()) seen_until_ = ended.back().finished_at;
  if (study_ && !last && !ended.empty()) {
    for (const auto& obstacle : pruning_obstacles(database_, *study_))
      warn_once(obstacle);
  }
  const auto now = Clock::now();
  const bool live = progress_is_on_terminal();
  if (last || (!live && ended.empty() && now < next_summary_)) return;

  const auto progress = progress_of(database_, study_);
  next_summary_ = now + std::chrono::seconds(60);
  auto lines = progress_lines(progress);
  if (live) {
    lines[0].insert(0, bar_of(progress));
    show_live_lines(std::move(lines));
  } else if (progress.ended < progress.jobs) {
    say(lines[0]);
  }
}

}  // namespace ablate

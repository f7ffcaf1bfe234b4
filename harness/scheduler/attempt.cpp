#include "harness/scheduler/attempt.h"

#include <fmt/format.h>

#include <cerrno>
#include <span>

#include "harness/scheduler/capacity.h"
#include "harness/scheduler/failure_cause.h"
#include "harness/scheduler/gpu_meter.h"
#include "harness/scheduler/job_inputs.h"
#include "harness/scheduler/missing_score.h"
#include "harness/scheduler/saved_state.h"
#include "harness/scheduler/trained_files.h"
#include "harness/system/host.h"
#include "harness/system/stop_signals.h"

namespace ablate {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// How long a runner has to save its state after SIGTERM.
Clock::duration grace_for(StopCause cause) {
  return cause == StopCause::kWorkerStopping || cause == StopCause::kPruning
             ? 20s
             : 5s;
}

}  // namespace

bool is_disk_full(const std::filesystem::path& folder) {
  constexpr std::uintmax_t kLeastRoom = 1 << 20;
  std::error_code unknown;
  return std::filesystem::space(folder, unknown).available < kLeastRoom;
}

Attempt::Attempt(Queue& queue, Assignment assignment,
                 std::unique_ptr<GuardedProcess> runner)
    : queue_(queue),
      assignment_(std::move(assignment)),
      usage_(queue.database(), assignment_.attempt),
      runner_(std::move(runner)) {}

void Attempt::run() {
  Outcome outcome;
  try {
    JobInputs inputs(queue_, assignment_);
    for (const auto& earlier : assignment_.predecessors) {
      if (!earlier.sealed)
        persist([&] { UsageFeed(queue_.database(), earlier).send(); });
    }
    persist([&] { inputs.discard_stale_predecessors(); });
    take_over();
    check_can_start();
    persist([&] {
      if (const auto change = inputs.check_before())
        throw std::runtime_error(*change);
    });
    std::optional<Collection> collection;
    {
      // First, so that the training's logs are not collected as new ones.
      const TrainedFiles trained(assignment_);
      if (!persist([&] { collection.emplace(queue_.database(), assignment_); }))
        return;
      outcome = judge(supervise(*collection), assignment_.launch);
    }
    persist([&] {
      usage_.send();
      store_run_files(queue_.database(), assignment_.attempt);
    });
    persist([&] { outcome = inputs.review(outcome); });
    persist([&] {
      warn_of_names(queue_.database(), assignment_, collection->names(),
                    outcome);
    });
    persist([&] {
      fail_without_score(queue_.database(), assignment_, collection->names(),
                         outcome);
    });
  } catch (const std::exception& error) {
    const auto* system = dynamic_cast<const std::system_error*>(&error);
    const bool no_room = system && (system->code().value() == ENOSPC ||
                                    system->code().value() == EDQUOT);
    outcome = {no_room ? "interrupted" : "failed", error.what()};
  }
  const auto state = record(outcome);
  if (state == "succeeded" || state == "diverged")
    discard_saved_state(assignment_.predecessors);
}

std::optional<std::string> Attempt::record(const Outcome& outcome) {
  std::optional<std::string> state;
  try {
    persist([&] {
      auto scored = outcome;
      if (scored.state == "succeeded")
        scored.scores = scores_from_examples(queue_.database(), id().job);
      state = queue_.finish(id(), scored);
    });
  } catch (const pqxx::sql_error& error) {
    // One job's results must not end the worker, and the others with it.
    auto refused = outcome;
    refused.state = "failed";
    refused.error =
        "the database refused its results: " + first_line(error.what());
    persist([&] { state = queue_.finish(id(), refused); });
  }
  return state;
}

void Attempt::check_can_start() const {
  if (!std::filesystem::is_directory(assignment_.launch.directory)) {
    throw std::runtime_error(
        fmt::format("the study's folder {} does not exist on {}; if it was "
                    "moved, give `run` there",
                    assignment_.launch.directory, host_name()));
  }
  for (const auto& needed : assignment_.needs) {
    if (std::filesystem::exists(needed.saved())) continue;
    throw std::runtime_error(
        fmt::format("{} has no {}; every worker needs the same workspace, "
                    "which ABLATE_HOME names",
                    host_name(), needed.saved().string()));
  }
}

/// The copy comes first, so that the events reach at least as far as it does.
void Attempt::take_over() {
  inherit_saved_state(assignment_);
  if (assignment_.predecessors.empty()) return;
  for (const auto& earlier : assignment_.predecessors) {
    if (earlier.sealed) continue;
    std::map<std::string, size_t> stored;
    if (!persist([&] {
          Collection::catch_up(queue_.database(), assignment_, earlier);
          stored = stored_offsets(queue_.database(), earlier.id);
        })) {
      return;
    }
    EventFeed feed(queue_.database(), id(), earlier.id.number,
                   EventReader(earlier.folder, stored));
    drain(feed, Writer::kCutShort);
  }
  bool trusted = true;
  persist([&] { trusted = queue_.seal_predecessors(id()); });
  if (!trusted) {
    // From a checkpoint, the runner would not report again what was in doubt.
    const auto saved = assignment_.attempt.folder.saved();
    std::filesystem::remove_all(saved);
    std::filesystem::create_directory(saved);
    persist([&] { queue_.discard_predecessors(id()); });
  }
  // Older copies go now; the latest stays until this attempt has a result.
  const std::span predecessors = assignment_.predecessors;
  if (!abandoned_)
    discard_saved_state(predecessors.first(predecessors.size() - 1));
}

StopCause Attempt::cause_to_stop(const EventFeed& feed,
                                 const PruningWatch& watch,
                                 Clock::duration running) const {
  const std::chrono::duration<double> timeout(assignment_.launch.timeout);
  if (feed.fault()) return StopCause::kBadEvents;
  if (watch.must_stop()) return StopCause::kPruning;
  if (cancelled_) return StopCause::kCancelled;
  if (stop_requests() > 0) return StopCause::kWorkerStopping;
  return timeout > 0s && running > timeout ? StopCause::kTimeout
                                           : StopCause::kNone;
}

GuardReport Attempt::wait_for(GuardedProcess& process, EventFeed& feed,
                              PruningWatch& watch, StopCause& stop) {
  const auto started = Clock::now();
  auto kill_at = Clock::time_point::max();
  auto send_at = started;
  auto send_usage_at = started + 2s;
  std::optional<GuardReport> report;
  // Steps past a rung are wasted, so a training that nears one is read often.
  const auto usual_pause = [&] { return watch.active() ? 20ms : 100ms; };
  for (auto pause = usual_pause(); !(report = process.wait_for(pause));) {
    const auto now = Clock::now();
    const auto cause = cause_to_stop(feed, watch, now - started);
    if (stop == StopCause::kNone && cause != StopCause::kNone) {
      stop = cause;
      process.ask_to_stop();
      kill_at = now + grace_for(stop);
    }
    if (abandoned_ || now > kill_at || stop_requests() > 1) process.kill();
    pause = usual_pause();
    if (abandoned_ || now < send_at) continue;
    try {
      const auto sent = feed.send(Writer::kRunning);
      if (sent == EventFeed::Sent::kJobWasLost) abandon();
      if (sent == EventFeed::Sent::kMany) {
        pause = 0ms;
        continue;
      }
      if (now >= send_usage_at) {
        usage_.send();
        send_usage_at = now + 5s;
      }
      watch.look(feed);
      if (watch.must_stop() && stop == StopCause::kNone) pause = 0ms;
      // Sooner near a rung, as long as judging takes little of the time.
      send_at = now + 250ms;
      if (watch.active())
        send_at = std::min(send_at, now + 5 * (Clock::now() - now));
    } catch (const DatabaseUnavailable&) {
      // The runner goes on, and its events wait in the file.
      send_at = Clock::now() + 1s;
    }
  }
  return *report;
}

Ending Attempt::supervise(Collection& collection) {
  const auto& folder = assignment_.attempt.folder;
  const auto inherited = saved_state_stamp(folder);
  const auto oom_kills = kernel_oom_kills();
  Ending ending;
  EventFeed feed(queue_.database(), id(), id().number, EventReader(folder));
  PruningWatch watch(queue_.database(), assignment_);
  auto process = std::move(runner_);
  if (process) {
    process->take(assignment_);
  } else {
    process = std::make_unique<GuardedProcess>(assignment_, collection);
  }
  {
    const GpuMeter meter(assignment_, process->pid());
    ending.guard = wait_for(*process, feed, watch, ending.stop);
  }
  // Slurm signals the runner and the worker at the same moment.
  if (ending.stop == StopCause::kNone && stop_requests() > 0)
    ending.stop = StopCause::kWorkerStopping;
  ending.kernel_killed_for_memory = kernel_oom_kills() > oom_kills;
  // With no room, even a runner that exits with 0 may have lost events.
  if (is_disk_full(folder.path))
    ending.full_disk = folder.path.parent_path().parent_path();

  const bool finished =
      ending.stop == StopCause::kNone && !ending.full_disk &&
      Exit::from_wait_status(ending.guard.wait_status).succeeded();
  if (finished && ending.guard.awaits_job && !abandoned_)
    runner_ = std::move(process);
  collection.finish(finished);
  drain(feed, finished ? Writer::kFinished : Writer::kCutShort);
  ending.log_tail = tail_of_file(folder.log());
  if (!finished)
    ending.long_log_tail = tail_of_file(folder.log(), kCauseLogBytes);
  ending.diverged = feed.diverged();
  ending.events_fault = feed.fault();
  ending.events_warnings = feed.warnings();
  ending.saved_something = saved_state_stamp(folder) != inherited;
  return ending;
}

void Attempt::drain(EventFeed& feed, Writer writer) {
  auto sent = EventFeed::Sent::kFew;
  while (sent != EventFeed::Sent::kNothing &&
         persist([&] { sent = feed.send(writer); })) {
    if (sent == EventFeed::Sent::kJobWasLost) abandon();
  }
}

bool Attempt::persist(const std::function<void()>& action) {
  while (!abandoned_) {
    try {
      action();
      return true;
    } catch (const DatabaseUnavailable&) {
      // A stopping worker leaves it to the next attempt to drain the file.
      if (!sleep_unless_stopped(500ms)) abandon();
    }
  }
  return false;
}

}  // namespace ablate

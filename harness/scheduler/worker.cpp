#include "harness/scheduler/worker.h"

#include <fmt/format.h>

#include <algorithm>

#include <boost/scope/scope_exit.hpp>
#include "harness/queue/status.h"
#include "harness/scheduler/capacity.h"
#include "harness/scheduler/reaper.h"
#include "harness/system/console.h"
#include "harness/system/host.h"
#include "harness/system/runner_program.h"
#include "harness/system/stop_signals.h"

namespace ablate {

Worker::Worker(Session& session, WorkerOptions options)
    : session_(session),
      queue_(session.database(), session.workspace()),
      options_(options),
      awaits_runner_(runner_awaits_building()),
      capacity_(measure_capacity()),
      id_(random_hex(8)),
      alive_(worker_lock(session.workspace(), id_), FileLock::Mode::kExclusive),
      outages_(std::chrono::duration<double>(options.lease_seconds)) {}

Worker::~Worker() {
  for (auto& slot : slots_) slot.attempt.abandon();
  slots_.clear();
  try {
    queue_.remove_worker(id_);
    std::filesystem::remove(worker_lock(session_.workspace(), id_));
  } catch (const std::exception&) {
    // The free lock, or the lease, tells the next worker.
    return;
  }
}

bool Worker::winding_down(Until until) const {
  return stop_requests() > 0 || disk_full_ ||
         (until == Until::kOneAttempt && started_any_);
}

void Worker::run(Until until) {
  const auto round =
      std::chrono::duration<double>(std::min(0.25, options_.lease_seconds / 8));
  bool said_stopping = false;
  for (bool idle = false; !idle;) {
    slots_.remove_if([&](Slot& slot) {
      if (!slot.ended) return false;
      slot.thread.get();
      if (auto runner = slot.attempt.release_runner())
        idle_runners_.push_back(std::move(runner));
      return true;
    });
    disk_full_ =
        disk_full_ || is_disk_full(session_.workspace().folder("jobs"));
    if (winding_down(until) && slots_.empty()) break;
    if (stop_requests() > 0 && !std::exchange(said_stopping, true)) {
      say("Stopping: jobs are saving their state. Press Ctrl-C again to end "
          "them at once.");
    }
    adopt_built_runner();
    outages_.attempt([&] {
      if (Clock::now() >= next_heartbeat_) heartbeat();
      fill_slots(until);
      if (!slots_.empty() || winding_down(until)) return;
      idle = until != Until::kStopped &&
             !queue_.has_work(id_, options_, until == Until::kEveryWorkerIdle);
      if (idle || Clock::now() >= next_misfit_check_) report_misfits();
    });
    idle_runners_.clear();
    if (!idle) std::ignore = slot_ended_.try_acquire_for(round);
  }
  if (disk_full_) {
    throw std::runtime_error(
        fmt::format("the disk that holds {} is full. Nothing stored is lost: "
                    "make room, for example with "
                    "`{} gc`, and give the command again",
                    session_.workspace().root().string(), invocation()));
  }
}

void Worker::heartbeat() {
  auto owned = queue_.heartbeat(id_, capacity_, options_);
  for (auto& slot : slots_) {
    const auto wanted = owned.extract(slot.attempt.id());
    if (!wanted) slot.attempt.abandon();
    if (wanted && !wanted.mapped()) slot.attempt.cancel();
  }
  // What is left was claimed, but the reply never arrived.
  for (const auto& entry : owned) {
    queue_.finish(entry.first,
                  {"lost", "the connection broke as it was claimed", true});
  }
  reap_dead_workers(queue_, session_.workspace(), outages_.can_trust_leases());
  next_heartbeat_ =
      Clock::now() + std::chrono::milliseconds(std::min(
                         1000, static_cast<int>(options_.lease_seconds * 250)));
}

void Worker::fill_slots(Until until) {
  while (std::ssize(slots_) < options_.slots.value_or(capacity_.cpus) &&
         !winding_down(until) && !building_.valid()) {
    auto assignment = queue_.claim(id_);
    if (!assignment) return;
    if (awaits_runner_ && assignment->launch.runner != kCommandRunner)
      return build_runner_for(*assignment);
    start(std::move(*assignment));
  }
}

void Worker::start(Assignment assignment) {
  started_any_ = true;
  for (auto& gpu : assignment.gpus)
    gpu = std::ranges::find(capacity_.gpus, gpu, &Gpu::id)->name;
  if (capacity_.gpu_fault && assignment.device == "auto")
    warn_once("jobs run on the CPU though this machine has a GPU: " +
              *capacity_.gpu_fault);
  auto runner = idle_runner_for(assignment);
  auto& slot =
      slots_.emplace_back(queue_, std::move(assignment), std::move(runner));
  slot.thread = std::async(std::launch::async, [this, &slot] {
    const boost::scope::scope_exit announce([&] {
      slot.ended = true;
      slot_ended_.release();
    });
    slot.attempt.run();
  });
}

std::unique_ptr<GuardedProcess> Worker::idle_runner_for(
    const Assignment& assignment) {
  const auto found = std::ranges::find_if(idle_runners_, [&](const auto& one) {
    return one->can_take(assignment);
  });
  if (found == idle_runners_.end()) return nullptr;
  auto runner = std::move(*found);
  idle_runners_.erase(found);
  return runner;
}

/// The job goes back, since it was placed before the runner could be asked
/// which devices it can use.
void Worker::build_runner_for(const Assignment& assignment) {
  building_ = std::async(std::launch::async, runner_program);
  queue_.finish(assignment.attempt.id,
                {"interrupted", "its worker first had to build the runner",
                 /*free_retry=*/true});
}

void Worker::adopt_built_runner() {
  if (!awaits_runner_) return;
  if (building_.valid()) {
    if (building_.wait_for(Clock::duration()) != std::future_status::ready)
      return;
    building_.get();
  } else if (runner_awaits_building()) {
    return;
  }
  awaits_runner_ = false;
  capacity_ = measure_capacity();
  next_heartbeat_ = {};
}

void Worker::report_misfits() {
  next_misfit_check_ = Clock::now() + std::chrono::seconds(10);
  for (const auto& problem :
       placement_problems(session_.database(), options_.only_study)) {
    warn_once(problem);
  }
}

}  // namespace ablate

#include "harness/scheduler/reaper.h"

#include <condition_variable>

#include "harness/system/file_lock.h"
#include "harness/system/host.h"

namespace ablate {

std::filesystem::path worker_lock(const Workspace& workspace,
                                  const std::string& worker) {
  return workspace.folder("workers") / (worker + ".lock");
}

void reap_dead_workers(Queue& queue, const Workspace& workspace,
                       bool trust_leases) {
  for (const auto& worker : queue.workers_on(host_name())) {
    const auto lock = worker_lock(workspace, worker);
    // No file proves nothing: the worker may have another workspace.
    if (!std::filesystem::exists(lock) || FileLock::is_held(lock)) continue;
    queue.remove_worker(worker);
    std::error_code not_ours;
    std::filesystem::remove(lock, not_ours);
  }
  if (trust_leases) queue.remove_expired_workers();
  for (const auto& attempt : queue.orphans()) {
    queue.finish(attempt.id,
                 {.state = "lost",
                  .error = "its worker died, or stayed silent past its lease",
                  .log_tail = tail_of_file(attempt.folder.log())});
  }
}

DeadWorkerWatch::DeadWorkerWatch(Database& database, const Workspace& workspace)
    : queue_(database, workspace) {
  look();
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any woken;
    while (!woken.wait_for(lock, stop, std::chrono::seconds(1),
                           [&] { return stop.stop_requested(); }))
      look();
  });
}

void DeadWorkerWatch::look() {
  // What kept this process from the database may have silenced workers too.
  constexpr std::chrono::seconds kLongestGap(10);
  constexpr std::chrono::seconds kTimeToBeHeard(60);
  try {
    queue_.database().exec("SELECT");
    const auto now = Clock::now();
    if (now - std::exchange(last_look_, now) > kLongestGap)
      trusts_leases_from_ = now + kTimeToBeHeard;
    reap_dead_workers(queue_, queue_.workspace(), now >= trusts_leases_from_);
  } catch (const std::exception&) {
    return;  // The pages report trouble with the database.
  }
}

}  // namespace ablate

#include "harness/scheduler/reaper.h"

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

}  // namespace ablate

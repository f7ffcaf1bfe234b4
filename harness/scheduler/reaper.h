#pragma once

#include <filesystem>
#include <string>
#include <thread>

#include "harness/queue/queue.h"

namespace ablate {

/// The file that a worker keeps locked for as long as it lives.
std::filesystem::path worker_lock(const Workspace& workspace,
                                  const std::string& worker);

/// Ends the attempts of dead workers as `lost`, which queues their jobs again.
/// A worker on this host is dead once its lock is free. With `trust_leases`,
/// so is any whose lease has expired.
void reap_dead_workers(Queue& queue, const Workspace& workspace,
                       bool trust_leases);

/// While it exists, reaps dead workers every second, through outages.
class DeadWorkerWatch {
 public:
  DeadWorkerWatch(Database& database, const Workspace& workspace);

 private:
  using Clock = std::chrono::system_clock;  // It counts a machine's sleep.

  void look();

  Queue queue_;
  Clock::time_point last_look_ = Clock::now();
  Clock::time_point trusts_leases_from_;
  std::jthread thread_;
};

}  // namespace ablate

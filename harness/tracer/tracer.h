#pragma once

#include <optional>
#include <unordered_map>

#include "harness/tracer/listing.h"
#include "harness/tracer/router.h"
#include "harness/tracer/tracee.h"

namespace ablate {

/// Answers the stops of a job's threads.
class Tracer {
 public:
  Tracer(Snapshot& snapshot, const TraceFiles& files, const std::string& job,
         TraceReport& report);

  /// Deals with a thread that waitpid(2) says has stopped, and lets it go on.
  /// Throws ChangedInput or Unobservable.
  void on_stop(int thread, int status);

  void on_end(int thread) { threads_.erase(thread); }

  /// Call it once the job has ended. Throws ChangedInput.
  void finish();

 private:
  struct Thread {
    /// Set while it is in a call that was changed.
    std::optional<user_regs_struct> original;
    std::optional<std::int64_t> result;
    /// Above zero while Python's import system lists a folder.
    int excused = 0;
    std::string listed_folder;
    std::optional<Listing> listing;
  };

  // These return whether the call must be put right as it ends.
  bool enter_call(int id, Thread& thread);
  bool route_paths(Tracee& tracee, Thread& thread, const Call& call);
  bool route_socket(Tracee& tracee);
  bool list(Tracee& tracee, Thread& thread);

  Recorder recorder_;
  Overlay overlay_;
  PackageLog packages_;
  Router router_;
  std::unordered_map<int, Thread> threads_;
  std::unordered_map<std::string, bool> listed_by_kernel_;
  std::map<std::string, Descriptor> socket_folders_;
};

}  // namespace ablate

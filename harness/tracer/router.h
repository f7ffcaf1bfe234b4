#pragma once

#include "harness/system/workspace.h"
#include "harness/tracer/borrowed_files.h"
#include "harness/tracer/calls.h"
#include "harness/tracer/overlay.h"
#include "harness/tracer/packages.h"

namespace ablate {

/// What becomes of one path of a system call.
struct Route {
  int error = 0;     // The call fails with this.
  std::string path;  // The call gets this path; if empty, the one that it gave.
};

/// Decides which real file each of a job's calls reaches.
class Router {
 public:
  Router(Snapshot& snapshot, Recorder& recorder, Overlay& overlay,
         PackageLog& packages, TraceReport& report, const TraceFiles& files)
      : snapshot_(snapshot),
        recorder_(recorder),
        overlay_(overlay),
        packages_(packages),
        report_(report),
        borrowed_(files),
        events_(AttemptFolder{files.attempt}.events()) {}

  /// `path` is absolute, and `flags` are those of open(2).
  Route route(Access access, const std::string& path, bool follow, int flags);

 private:
  Route reach(Access access, const Node& node, int flags);
  Route reach_own(Access access, const Node& node, int flags);
  Route read(Access access, const Node& node);
  Route write_in_project(Access access, const Node& node, int flags);
  Route write_in_place(Access access, const Node& node, int flags);
  /// For a call that is about to reach something that exists.
  void before_use(Access access, const Node& node, const std::string& real_path,
                  int flags);
  void note_absence(const Node& node);

  Snapshot& snapshot_;
  Recorder& recorder_;
  Overlay& overlay_;
  PackageLog& packages_;
  TraceReport& report_;
  BorrowedFiles borrowed_;
  std::string events_;
};

/// The job does something under which it cannot be observed.
class Unobservable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace ablate

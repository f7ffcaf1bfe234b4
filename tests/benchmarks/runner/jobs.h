#pragma once

// Runs the built-in runner's jobs without the harness, so that these benchmarks
// also work on a machine that has only libtorch.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "schema/events.h"
#include "schema/plan.h"
#include "tests/support/files.h"

namespace ablate::testing {

struct Usage {
  double seconds = 0;  // From the first output to the end.
  double peak_bytes = 0;
  /// From each write to the output to the next. Training writes once a step.
  std::vector<double> intervals;
};

/// Runs a program on `threads` threads. Its clock starts once `output` has
/// content, which leaves out loading. Throws unless it succeeds.
Usage measure(const std::vector<std::string>& arguments, int threads,
              const std::filesystem::path& output);

struct FinishedJob {
  Job job;  // With its whole payload.
  Usage usage;
  std::filesystem::path folder;

  template <typename Kind>
  std::vector<Kind> events() const {
    std::vector<Kind> found;
    for (const auto& event : all_events()) {
      if (const auto* one = std::get_if<Kind>(&event)) found.push_back(*one);
    }
    return found;
  }
  std::vector<Event> all_events() const;
};

/// The jobs of one run, each with its whole payload.
std::vector<Job> jobs_for(const Json& settings, std::int64_t seed = 1,
                          const std::string& runner = "extraction");

class JobRunner {
 public:
  explicit JobRunner(int threads) : threads_(threads) {}

  /// What the job needs must have been run here.
  FinishedJob run(const Job& job);

 private:
  int threads_;
  ScratchFolder scratch_;
  int attempts_ = 0;
  std::map<std::string, std::filesystem::path> folders_;
};

/// The value after `name` on the command line, or `fallback`.
std::string option(const std::vector<std::string>& arguments,
                   const std::string& name, const std::string& fallback);

}  // namespace ablate::testing

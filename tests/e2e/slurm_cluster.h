#pragma once

#include <list>
#include <string>
#include <vector>

#include "harness/system/process.h"
#include "tests/support/files.h"

namespace ablate::testing {

/// A real Slurm cluster of one two-core node, private to one test.
class SlurmCluster {
 public:
  /// Whether Slurm is installed and this is root. Renames this process's host
  /// to localhost, so that every address is a loopback one.
  static bool prepare();

  /// The GPU is only a name that Slurm hands out.
  explicit SlurmCluster(bool with_gpu = false);
  ~SlurmCluster();

  std::filesystem::path configuration() const { return folder_ / "slurm.conf"; }

  /// The output of one of Slurm's programs.
  std::string ask(std::vector<std::string> arguments) const;

  /// The ids of the jobs in a state, such as RUNNING.
  std::vector<std::string> jobs(const std::string& state) const;

 private:
  Command command(std::vector<std::string> arguments) const;

  ScratchFolder folder_;
  std::list<Process> daemons_;
};

}  // namespace ablate::testing

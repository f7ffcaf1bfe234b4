#pragma once

// Slurm's own programs: sbatch, squeue, scancel and sinfo.

#include <filesystem>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/store/slurm_jobs.h"
#include "harness/study/study.h"

namespace ablate {

/// One of the programs failed; the message has what it said.
class SlurmError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What every job of a study is submitted with.
struct SlurmBatch {
  const Study& study;
  std::filesystem::path workspace;
  std::filesystem::path folder;  // For the batch jobs' own output.
  std::filesystem::path url_file;
  double lease_seconds = 0;

  std::filesystem::path output_of(const std::string& slurm_id) const {
    return folder / (slurm_id + ".out");
  }

  std::vector<std::string> options_for(const JobForSlurm& job) const;
  std::string script_for(const JobForSlurm& job) const;

  /// Returns Slurm's id for it. A trial only asks whether it would be accepted.
  std::string submit(const JobForSlurm& job, bool trial = false) const;
};

struct SlurmState {
  std::string name;  // Such as PENDING or TIMEOUT.
  std::string reason;

  bool has_ended() const;
};

/// This user's jobs, by id. Slurm forgets those that ended minutes ago.
std::map<std::string, SlurmState> slurm_queue();

void slurm_cancel(const std::vector<std::string>& slurm_ids);

/// A node other than this machine, if the cluster has one.
std::optional<std::string> another_slurm_node();

}  // namespace ablate

#pragma once

#include <map>
#include <set>
#include <string>

#include "schema/digest.h"
#include "schema/plan.h"

namespace ablate {

/// Collects a plan in which each job, input and note appears once.
class PlanBuilder {
 public:
  /// Keys the job by `identity`, its kind and its needs, adds it to the
  /// current run, and returns the key. `complete` fills in the rest of a job
  /// that no earlier run had.
  template <typename Complete>
  std::string add_job(Job job, Json identity, const Complete& complete) {
    identity["kind"] = job.kind;
    identity["needs"] = job.needs;
    auto key = job.key = job_key(identity);
    if (keys_.insert(key).second) {
      complete(job);
      plan_.jobs.push_back(std::move(job));
    }
    if (run_keys_.insert(key).second) plan_.runs.back().jobs.push_back(key);
    return key;
  }

  void start_run(Json settings);

  /// Their place in Plan::input_sets.
  size_t add_inputs(InputSet inputs);
  size_t add_input_file(const std::filesystem::path& path);

  void add_note(const std::string& note);

  Plan finish(std::vector<std::string> metrics) &&;

 private:
  Plan plan_;
  std::set<std::string> keys_;
  std::set<std::string> run_keys_;
  std::set<std::string> notes_;
  std::map<std::filesystem::path, size_t> files_;
};

}  // namespace ablate

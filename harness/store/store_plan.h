#pragma once

// The bulk of a submission. The transaction must hold the queue's lock, which
// lets new rows get their ids beforehand and be copied straight in.

#include <unordered_map>

#include "harness/planning/submission.h"
#include "harness/store/database.h"

namespace ablate {

struct StoredJobs {
  struct Job {
    std::int64_t id = 0;
    bool known = false;  // It was there before.
  };
  std::unordered_map<std::string_view, Job> by_key;  // Points into the plan.
  bool any_known = false;
};

StoredJobs store_jobs(pqxx::work& transaction, const Submission& submission);

/// Makes them the study's current runs, and queues what they lack.
void store_runs(pqxx::work& transaction, std::int64_t study_id,
                const Submission& submission, const StoredJobs& jobs);

/// The first of `count` consecutive values, taken from a sequence.
inline std::int64_t reserve_numbers(pqxx::work& transaction,
                                    std::string_view sequence, size_t count) {
  if (count == 0) return 0;
  return transaction.query_value<std::int64_t>(
      "SELECT setval($1, nextval($1) + $2 - 1) - $2 + 1",
      pqxx::params{sequence, count});
}

}  // namespace ablate

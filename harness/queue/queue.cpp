#include "harness/queue/queue.h"

#include <fmt/format.h>
#include <unistd.h>

#include "harness/queue/status.h"
#include "harness/system/host.h"

namespace ablate {

StoredAttempt Queue::stored_attempt(const Json& row) const {
  return {{row["job_id"], row["number"]},
          workspace_.attempt(row["key"], row["number"], row["worker_id"]),
          row["sealed"]};
}

std::map<AttemptId, bool> Queue::heartbeat(const std::string& worker,
                                           const Capacity& capacity,
                                           const WorkerOptions& options) {
  const auto rows = database_.exec(
      R"sql(
      WITH renewed AS (
        INSERT INTO worker (id, host, pid, pool, cpus, memory, gpus, slots,
                            only_study, only_job, lease, gpu_fault, runner_lacks_cuda,
                            listing_fault)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, make_interval(secs => $11), $12,
                $13, $14)
        ON CONFLICT (id) DO UPDATE
          SET heartbeat_at = now(), gpu_fault = $12, runner_lacks_cuda = $13
      ), vouched AS (
        UPDATE attempt SET alive_at = now() WHERE (job_id, number) IN (
          SELECT job_id, number FROM attempt
          WHERE state = 'running' AND worker_id = $1 FOR NO KEY UPDATE SKIP LOCKED))
      SELECT job_id, number, EXISTS (SELECT FROM wanted_job w WHERE w.job_id = a.job_id)
        AND NOT (SELECT held FROM job WHERE id = a.job_id)
      FROM attempt a WHERE state = 'running' AND worker_id = $1)sql",
      pqxx::params{worker, host_name(), ::getpid(), capacity.pool,
                   capacity.cpus, capacity.memory, to_text(capacity.gpus),
                   options.slots, options.only_study, options.only_job,
                   options.lease_seconds, capacity.gpu_fault,
                   capacity.runner_lacks_cuda, capacity.listing_fault});
  std::map<AttemptId, bool> owned;
  for (const auto& [job, number, wanted] :
       rows.iter<std::int64_t, int, bool>()) {
    owned[{job, number}] = wanted;
  }
  return owned;
}

void Queue::remove_worker(const std::string& worker) {
  database_.exec("DELETE FROM worker WHERE id = $1", pqxx::params{worker});
}

void Queue::remove_expired_workers() {
  database_.exec(R"sql(
      WITH noted AS (
        INSERT INTO recovery SELECT now() WHERE NOT EXISTS (SELECT FROM recovery))
      DELETE FROM worker WHERE lease_expired(worker))sql");
}

std::vector<std::string> Queue::workers_on(const std::string& host) {
  std::vector<std::string> workers;
  for (const auto row : database_.exec("SELECT id FROM worker WHERE host = $1",
                                       pqxx::params{host})) {
    workers.emplace_back(row[0].view());
  }
  return workers;
}

std::vector<StoredAttempt> Queue::orphans() {
  std::vector<StoredAttempt> attempts;
  for (const auto& row : database_.rows(R"sql(
           SELECT * FROM attempt_place WHERE state = 'running'
             AND worker_id NOT IN (SELECT id FROM worker))sql")) {
    attempts.push_back(stored_attempt(row));
  }
  return attempts;
}

std::optional<Assignment> Queue::claim(const std::string& worker) {
  const auto claimed = database_.exec(
      "SELECT job_id, number FROM claim($1, $2)",
      pqxx::params{worker, to_text({{"ablate", ablate_version()}})});
  if (claimed.empty()) return std::nullopt;
  // Apart from the claim, whose snapshot is from before it waited for the lock.
  const auto found =
      database_.rows(R"sql(
      SELECT own.*, j.launch, greatest(a.cpus, 1) AS threads, a.gpus, j.device,
        coalesce(a.gpu_share, 0) AS gpu_share,
        EXISTS (SELECT FROM contestant c WHERE c.job_id = $1) AS may_be_pruned,
        CASE WHEN j.launch ->> 'snapshot' <> '' THEN '{}' ELSE s.inputs END AS inputs, s.needs,
        ARRAY(SELECT content FROM unnest(j.parts) WITH ORDINALITY AS used (digest, turn)
              JOIN payload_part USING (digest) ORDER BY turn) AS parts,
        ARRAY(SELECT p FROM attempt_place p WHERE p.job_id = $1 AND p.number < $2
              AND p.number > j.discarded_attempts ORDER BY number) AS predecessors
      FROM attempt_place own JOIN attempt a USING (job_id, number)
      JOIN job_source s USING (job_id)
      JOIN job j ON j.id = job_id WHERE job_id = $1 AND number = $2)sql",
                     pqxx::params{claimed[0][0].view(), claimed[0][1].view()});
  const auto& row = found.at(0);
  Assignment assignment{stored_attempt(row), row["launch"], row["threads"],
                        row["gpus"],         row["device"], row["inputs"]};
  assignment.workspace = workspace_.root();
  assignment.gpu_share = row["gpu_share"];
  assignment.may_be_pruned = row["may_be_pruned"];
  for (const auto& part : row["parts"])
    merge_into(assignment.launch.payload, part);
  // A built-in training that would not validate as it goes then does.
  if (assignment.may_be_pruned && assignment.launch.runner != kCommandRunner)
    assignment.launch.payload["may_be_pruned"] = true;
  for (const auto& needed : row["needs"])
    assignment.needs.push_back(stored_attempt(needed).folder);
  for (const auto& earlier : row["predecessors"]) {
    assignment.predecessors.push_back(stored_attempt(earlier));
  }
  return assignment;
}

bool Queue::has_work(const std::string& worker, const WorkerOptions& options,
                     bool on_any_worker) {
  const auto found =
      database_.exec(fmt::format(R"sql(
      SELECT EXISTS (
        SELECT FROM attempt a WHERE a.state = 'running' AND me.only_job IS NULL
          AND in_scope(a.job_id, me)
      ) OR EXISTS (
        SELECT FROM ready_job j WHERE {} AND j.id = coalesce(me.only_job, j.id) AND EXISTS (
          SELECT FROM worker w
          WHERE (w.id = me.id OR $2) AND in_scope(j.id, w)
            AND misfit(j, w) IS NULL))
      FROM worker me WHERE me.id = $1)sql",
                                 jobs_of(options.only_study, "j.id")),
                     pqxx::params{worker, on_any_worker});
  // A worker that was given up for dead registers again before it decides.
  return found.empty() || found[0][0].as<bool>();
}

bool Queue::seal_predecessors(AttemptId owner) {
  return database_
      .exec(R"sql(
      WITH sealed AS (
        UPDATE attempt SET sealed = true WHERE job_id = $1 AND number < $2 AND EXISTS (
          SELECT FROM attempt WHERE job_id = $1 AND number = $2 AND state = 'running')
        RETURNING number, events_fault)
      SELECT count(events_fault) = 0 FROM sealed
      WHERE number > (SELECT discarded_attempts FROM job WHERE id = $1))sql",
            pqxx::params{owner.job, owner.number})[0][0]
      .as<bool>();
}

void Queue::discard_predecessors(AttemptId owner) {
  database_.exec(R"sql(
      SELECT discard_attempts(job_id, number - 1) FROM attempt
      WHERE job_id = $1 AND number = $2 AND state = 'running')sql",
                 pqxx::params{owner.job, owner.number});
}

std::optional<std::string> Queue::finish(AttemptId attempt, Outcome outcome) {
  // The memory may have gone to a neighbour, which says nothing about this job.
  if (outcome.state == "out_of_memory" &&
      database_
          .exec("SELECT stop_sharing_gpu($1, $2)",
                pqxx::params{attempt.job, attempt.number})[0][0]
          .as<bool>()) {
    outcome.state = "interrupted";
    outcome.error = "out of memory on a shared GPU; it gets one to itself next";
    outcome.free_retry = true;
  }
  const auto& scores = outcome.scores;
  if (!scores.empty()) {
    const auto replaced = database_.exec(
        "SELECT replaced_score($1, $2, $3)",
        pqxx::params{attempt.job, attempt.number, to_text(scores)});
    if (!replaced[0][0].is_null()) outcome.warn(replaced[0][0].c_str());
  }
  return database_
      .exec("SELECT finish($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            pqxx::params{attempt.job, attempt.number, outcome.state,
                         outcome.error
                             ? std::optional(as_valid_text(*outcome.error))
                             : std::nullopt,
                         outcome.free_retry, outcome.warning, outcome.log_tail,
                         outcome.peak_memory, to_text(scores)})[0][0]
      .as<std::optional<std::string>>();
}

}  // namespace ablate

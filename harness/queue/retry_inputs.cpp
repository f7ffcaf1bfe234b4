#include "harness/queue/retry_inputs.h"

#include "harness/queue/command_inputs.h"

namespace ablate {

namespace {

/// Pairs of one of the jobs, and a stored result that it would only repeat.
Json stored_results(Database& database, const std::string& study,
                    const std::vector<const KnownJob*>& jobs,
                    CommandInputs& inputs) {
  std::vector<Job> planned(jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i) planned[i].key = jobs[i]->recipe;
  std::map<std::string, std::int64_t> results;
  for (const auto& [id, job] : load_known_work(database, study, planned).jobs) {
    if (job.has_result() && !job.redone && inputs.changes_since(job).empty())
      results[job.recipe] = id;
  }
  auto pairs = Json::array();
  for (const auto* job : jobs) {
    if (results.contains(job->recipe))
      pairs.push_back(
          {{"unfinished", job->id}, {"finished", results[job->recipe]}});
  }
  return pairs;
}

}  // namespace

std::optional<std::string> refresh_inputs(Database& database,
                                          const Workspace& workspace,
                                          const StudyName& study) {
  const auto stored = database.rows(
      "SELECT coalesce(snapshot, '') AS snapshot, file FROM study WHERE id = "
      "$1",
      pqxx::params{study.id})[0];
  const auto submitted = Snapshot::open(workspace.root(), stored["snapshot"]);
  if (!submitted || !look_at(submitted->layout().directory).is_folder())
    return std::nullopt;
  const auto known = load_known_work(database, study.name, {});
  std::vector<const KnownJob*> jobs;
  bool evaluated = false;
  for (const auto& [key, run] : known.runs) {
    if (!run.current && !run.reserved) continue;
    if (run.accepted_digest.empty())
      jobs.push_back(&known.jobs.at(run.jobs.at(0)));
    if (run.evaluation) jobs.push_back(&known.jobs.at(*run.evaluation));
    evaluated = evaluated || run.evaluation;
  }
  if (std::ranges::all_of(jobs, &KnownJob::has_result)) return std::nullopt;

  CommandInputs inputs(database, workspace, submitted->layout(), study.name,
                       stored["file"], false);
  std::vector<const KnownJob*> unfinished;
  std::vector<std::int64_t> moved;
  for (const auto* job : jobs) {
    // Listed inputs are part of a job, which only a submission can change.
    if (job->lists_inputs || (job->started && !job->has_failed())) {
      const auto& changes = inputs.changes_since(*job);
      if (!changes.empty()) return changes.front().text;
    }
    if (job->has_result() || job->wanted_elsewhere) continue;
    unfinished.push_back(job);
    moved.push_back(job->id);
  }
  // An evaluation is bound to its training, so only `run` can replace either.
  const auto repeats =
      evaluated ? Json::array()
                : stored_results(database, study.name, unfinished, inputs);
  database.transact([&](pqxx::work& transaction) {
    transaction.exec("SELECT lock_queue()");
    if (work_stamp(transaction, study.name) != known.stamp) return;
    inputs.store_snapshot(transaction, study.id);
    transaction.exec(R"sql(
        UPDATE job SET launch = launch || jsonb_build_object('snapshot', $2::text)
        WHERE id = ANY ($1) AND state NOT IN ('succeeded', 'diverged'))sql",
                     pqxx::params{kUtf8, moved, inputs.snapshot().name()});
    transaction.exec(R"sql(
        WITH dropped AS (
          DELETE FROM run_job USING run r,
            jsonb_to_recordset($2) AS pair (unfinished bigint, finished bigint)
          WHERE r.id = run_id AND r.study_id = $1 AND job_id = unfinished
          RETURNING run_id, finished)
        INSERT INTO run_job (run_id, job_id) TABLE dropped)sql",
                     pqxx::params{study.id, to_text(repeats)});
    transaction.exec(R"sql(
        SELECT settle(run_id, job_id) FROM run r JOIN run_job ON run_id = r.id
        JOIN job j ON j.id = job_id
        WHERE r.study_id = $1 AND j.state = 'succeeded' AND NOT settled)sql",
                     pqxx::params{study.id});
    transaction.exec("SELECT park_unwanted_jobs()");
  });
  return std::nullopt;
}

}  // namespace ablate

#include "harness/store/submit.h"

#include <fmt/format.h>

#include "harness/store/study_view.h"

namespace ablate {
namespace {

Json axes_json(const Study& study) {
  auto axes = Json::array();
  for (const auto& axis : study.axes) {
    Json described = {{"name", axis.name},
                      {"levels", Json::array()},
                      {"when", Json::object()}};
    for (const auto& level : axis.levels)
      described["levels"].push_back(level.value);
    for (const auto& [position, levels] : axis.when) {
      const auto& other = study.axes[position];
      for (const int level : levels)
        described["when"][other.name].push_back(other.levels[level].value);
    }
    axes.push_back(std::move(described));
  }
  return axes;
}

std::int64_t store_study(pqxx::work& transaction,
                         const Submission& submission) {
  const auto& study = submission.study;
  const std::string goal = study.minimise ? "min" : "max";
  auto excluded = Json::array();
  for (const auto& cell : submission.grid.excluded) {
    excluded.push_back({{"levels", cell.levels}, {"reason", cell.reason}});
  }
  // Under a new metric or goal, another step may be the best.
  transaction.exec(R"sql(
      UPDATE run_job SET settled = false WHERE run_id IN (
        SELECT r.id FROM run r JOIN study s ON s.id = r.study_id
        WHERE s.name = $1 AND (s.metric, s.goal) <> ($2, $3)))sql",
                   pqxx::params{study.name, study.metric, goal});
  return transaction.query_value<std::int64_t>(
      R"sql(
      INSERT INTO study (name, file, source, runner, metric, goal, margin, seeds,
                         axes, tuned_axes, by_axes, excluded, notes)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
      ON CONFLICT (name) DO UPDATE SET
        (file, source, runner, metric, goal, margin, seeds, axes, tuned_axes,
         by_axes, excluded, notes)
        = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
      RETURNING id)sql",
      pqxx::params{kUtf8, study.name, as_valid_text(study.file),
                   as_valid_text(study.source), study.runner, study.metric,
                   goal, study.margin, study.seeds, to_text(axes_json(study)),
                   study.tune, study.by, to_text(excluded),
                   submission.plan.notes});
}

std::vector<std::string> store_input_sets(pqxx::work& transaction,
                                          const Plan& plan) {
  std::vector<std::string> digests;
  std::vector<std::string> files;
  for (const auto& set : plan.input_sets) {
    digests.push_back(digest_of(set));
    files.push_back(to_text(set));
  }
  transaction.exec(R"sql(
      INSERT INTO input_set
      SELECT DISTINCT ON (digest) * FROM unnest($1::text[], $2::jsonb[]) AS given (digest, files)
      ON CONFLICT (digest) DO UPDATE SET files = excluded.files)sql",
                   pqxx::params{kUtf8, digests, files});
  return digests;
}

/// The built-in runner computes on one device, and by default on one core.
struct Needs {
  std::optional<int> cpus;
  std::optional<int> gpus;  // Absent: one where a worker has any.
  std::string device;

  Needs(const Study& study, const Job& job)
      : cpus(study.resources.cpus), gpus(study.resources.gpus) {
    if (study.runner == kCommandRunner) return;
    cpus = cpus.value_or(1);
    device = job.device.empty() ? "auto" : job.device;
    if (device == "auto" && gpus) device = *gpus > 0 ? "cuda" : "cpu";
    if (device != "auto") gpus = device == "cuda" ? 1 : 0;
  }
};

void store_jobs(pqxx::work& transaction, const Submission& submission) {
  const auto& study = submission.study;
  const auto digests = store_input_sets(transaction, submission.plan);
  transaction.exec(R"sql(
      CREATE TEMPORARY TABLE planned_job (
        turn bigint, key text, kind text, launch jsonb, needs text[], input_sets text[],
        scored boolean, cpus integer, gpus integer, device text, memory bigint,
        precision text, work double precision)
      ON COMMIT DROP)sql");
  auto stream = pqxx::stream_to::table(transaction, {"planned_job"});
  for (size_t turn = 0; const size_t position : submission.start_order()) {
    const auto& job = submission.plan.jobs[position];
    std::vector<std::string> sets;
    sets.reserve(job.inputs.size());
    for (const size_t set : job.inputs) sets.push_back(digests.at(set));
    const Needs needs(study, job);
    stream.write_values(
        turn++, job.key, job.kind, to_text(submission.launch_of(job)),
        job.needs, sets, job.scored, needs.cpus, needs.gpus, needs.device,
        study.resources.memory > 0 ? study.resources.memory : job.memory,
        job.precision, job.work);
  }
  stream.complete();

  // A job with a result keeps the record of how it was made.
  transaction.exec(R"sql(
      INSERT INTO job (key, kind, launch, needs, input_sets, scored, cpus, gpus, device,
                       memory, memory_estimated, precision, work, retries, place)
      SELECT key, kind, launch, needs, input_sets, scored, cpus, gpus, device,
        memory, $1, precision, work, $2, nextval('queue_place')
      FROM planned_job ORDER BY turn
      ON CONFLICT (key) DO UPDATE SET
        (launch, input_sets, cpus, gpus, device, memory, memory_estimated, retries) = (
          excluded.launch, excluded.input_sets, excluded.cpus, excluded.gpus,
          excluded.device, excluded.memory, excluded.memory_estimated, excluded.retries)
      WHERE job.state NOT IN ('succeeded', 'diverged'))sql",
                   pqxx::params{study.resources.memory == 0, study.retries});
}

void store_runs(pqxx::work& transaction, std::int64_t study_id,
                const Submission& submission) {
  transaction.exec(R"sql(
      CREATE TEMPORARY TABLE planned_run (
        turn bigint, key text, seed bigint, levels jsonb, settings jsonb, jobs text[])
      ON COMMIT DROP)sql");
  auto stream = pqxx::stream_to::table(transaction, {"planned_run"});
  for (size_t i = 0; i < submission.runs.size(); ++i) {
    const auto& run = submission.runs[i];
    const auto& planned = submission.plan.runs.at(i);
    stream.write_values(
        i, run.key, run.seed, to_text(submission.grid.cells[run.cell].levels),
        to_text(submission.plan.settings_of(planned)), planned.jobs);
  }
  stream.complete();
  // New runs are inserted apart from the others, so that ids have no gaps.
  transaction.exec(fmt::format(R"sql(
      ANALYZE planned_run;
      UPDATE run r SET current = false WHERE study_id = {0} AND current
        AND NOT EXISTS (SELECT FROM planned_run p WHERE p.key = r.key);
      UPDATE run r SET current = true, settings = p.settings FROM planned_run p
      WHERE r.study_id = {0} AND r.key = p.key
        AND (NOT r.current OR r.settings <> p.settings);
      INSERT INTO run (study_id, key, seed, levels, settings)
      SELECT {0}, key, seed, levels, settings FROM planned_run p
      WHERE NOT EXISTS (SELECT FROM run r WHERE r.study_id = {0} AND r.key = p.key)
      ORDER BY turn;
      ANALYZE run (study_id, current), job (state);

      CREATE TEMPORARY TABLE dropped ON COMMIT DROP AS
      SELECT run_id, job_id FROM run r JOIN planned_run p USING (key)
      JOIN run_job ON run_id = r.id JOIN job j ON j.id = job_id
      WHERE r.study_id = {0} AND j.key <> ALL (p.jobs);
      ANALYZE dropped;
      DELETE FROM run_job WHERE (run_id, job_id) IN (TABLE dropped);
      -- Which scores are partial depends on all of a run's jobs.
      UPDATE run_job SET settled = false WHERE run_id IN (SELECT run_id FROM dropped);
      INSERT INTO run_job (run_id, job_id)
      SELECT r.id, j.id FROM planned_run p
      JOIN run r ON r.study_id = {0} AND r.key = p.key
      CROSS JOIN unnest(p.jobs) AS needed (key) JOIN job j ON j.key = needed.key
      ON CONFLICT DO NOTHING;
      ANALYZE run_job;

      SELECT requeue(ARRAY(SELECT id FROM run WHERE study_id = {0} AND current));
      SELECT park_unwanted_jobs())sql",
                               study_id));
}

/// A training whose folder has gone, as after restoring a dump elsewhere, is
/// done again if a queued job needs it.
void requeue_missing_folders(pqxx::work& transaction, std::int64_t study_id,
                             const Workspace& workspace) {
  const auto needed = transaction.exec(R"sql(
      SELECT DISTINCT d.id, d.key, a.number, a.worker_id
      FROM wanted_job w JOIN job j ON j.id = w.job_id AND j.state = 'queued'
      JOIN job d ON d.key = ANY (j.needs) AND d.state = 'succeeded'
      JOIN attempt a ON (a.job_id, a.number) = (d.id, d.attempt)
      WHERE w.study_id = $1)sql",
                                       pqxx::params{study_id});
  for (const auto& [id, key, number, worker] :
       needed.iter<std::int64_t, std::string, int, std::string>()) {
    if (std::filesystem::exists(workspace.attempt(key, number, worker).saved()))
      continue;
    transaction.exec(
        "UPDATE job SET state = 'queued', finished_at = NULL WHERE id = $1",
        pqxx::params{id});
  }
}

}  // namespace

void check_name_is_free(Database& database, const Study& study) {
  const auto holder =
      database.exec("SELECT file, source FROM study WHERE name = $1",
                    pqxx::params{study.name});
  if (holder.empty()) return;
  const auto file = holder[0][0].as<std::string>();
  std::error_code missing;
  const bool moved = !std::filesystem::exists(file, missing) &&
                     holder[0][1].view() == as_valid_text(study.source);
  if (moved || std::filesystem::equivalent(file, study.file, missing) ||
      file == study.file)
    return;
  const auto* name = study.document.find("name");
  (name ? name->place : study.document.place)
      .fail(fmt::format("the name '{}' belongs to the study in {}; change "
                        "'name' in this file, or "
                        "pass --replace to let it take that study over",
                        study.name, file));
}

std::int64_t submit(Database& database, const Workspace& workspace,
                    const Submission& submission) {
  std::int64_t study_id = 0;
  database.transact([&](pqxx::work& transaction) {
    transaction.exec("SELECT lock_queue()");
    study_id = store_study(transaction, submission);
    store_jobs(transaction, submission);
    store_runs(transaction, study_id, submission);
    requeue_missing_folders(transaction, study_id, workspace);
  });
  refresh_study_view(database, study_id);
  return study_id;
}

}  // namespace ablate

#include "harness/results/run_record.h"

#include "harness/queue/input_sets.h"

namespace ablate {

std::vector<JobFolder> load_job_folders(Database& database,
                                        const Workspace& workspace,
                                        std::int64_t run) {
  const auto rows = database.exec(R"sql(
      SELECT j.id, j.kind, j.key, p.number, p.worker_id
      FROM run_job rj JOIN job j ON j.id = rj.job_id
      JOIN attempt_place p ON (p.job_id, p.number) = (j.id, j.attempt)
      WHERE rj.run_id = $1 ORDER BY j.id)sql",
                                  pqxx::params{run});
  std::vector<JobFolder> folders;
  for (const auto& [job, kind, key, number, worker] :
       rows.iter<std::int64_t, std::string, std::string, int, std::string>())
    folders.push_back({job, kind, workspace.attempt(key, number, worker)});
  return folders;
}

RunRecord load_run_record(Database& database, const Workspace& workspace,
                          std::int64_t run) {
  RunRecord record;
  record.run = database
                   .rows(R"sql(
      SELECT split_part(s.name, '/', 1) AS study, s.file, s.version, r.superseded,
        run_label(r.id) AS label, r.state, r.error, r.accepted, r.notes, r.settings,
        ARRAY(SELECT format('%s %s %s', split, metric, round(value::numeric, 6)::float8)
              FROM overall_scores(r.id) ORDER BY metric <> s.metric, metric, split) AS scores
      FROM current_run r JOIN study s ON s.id = r.study_id WHERE r.id = $1)sql",
                         pqxx::params{run})
                   .at(0);
  const auto folders = load_job_folders(database, workspace, run);
  for (const auto& row : database.rows(R"sql(
      SELECT j.id, concat_ws(' ', j.kind, nullif(j.subject, '')) AS kind, j.state, j.launch,
        j.input_sets, ARRAY(
          SELECT DISTINCT package || ' ' || version FROM attempt_package p
          WHERE (p.job_id, p.attempt) = (j.id, j.attempt) AND imported ORDER BY 1) AS packages,
        (SELECT jsonb_build_object(
           'cpus', sum(busy * lasted) FILTER (WHERE gpu = '')
             / nullif(sum(lasted) FILTER (WHERE gpu = '' AND busy IS NOT NULL), 0),
           'peak_memory', greatest(max(memory) FILTER (WHERE gpu = ''),
             (SELECT peak_memory FROM attempt WHERE (job_id, number) = (j.id, j.attempt))),
           'gpu_busy', sum(busy * lasted) FILTER (WHERE gpu <> '')
             / nullif(sum(lasted) FILTER (WHERE gpu <> '' AND busy IS NOT NULL), 0),
           'gpu_memory', max(memory) FILTER (WHERE gpu <> ''))
         FROM (SELECT *, seconds - lag(seconds, 1, 0) OVER (PARTITION BY gpu ORDER BY seconds) AS lasted
               FROM usage_sample u WHERE (u.job_id, u.attempt) = (j.id, j.attempt)) AS sample) AS usage
      FROM run_job rj JOIN job j ON j.id = rj.job_id
      WHERE rj.run_id = $1 ORDER BY j.kind = 'evaluate', j.id)sql",
                                       pqxx::params{run})) {
    auto& job = record.jobs.emplace_back();
    job.id = row["id"];
    job.kind = row["kind"];
    job.state = row["state"];
    job.launch = row["launch"];
    // The project may have moved since the job ran.
    job.launch.directory = parent_of(display(record.run["file"]));
    job.inputs = load_input_sets(database, row["input_sets"]);
    job.packages = row["packages"];
    job.usage = row["usage"];
    for (const auto& [id, kind, folder] : folders) {
      if (id == job.id) job.folder = folder;
      if (kind == "command" && job.kind == "evaluate") job.training = folder;
    }
  }
  return record;
}

}  // namespace ablate

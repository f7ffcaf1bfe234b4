#include <fmt/format.h>

#include <algorithm>

#include "harness/queue/store_plan.h"

namespace ablate {
namespace {

/// The seeds of a cell follow each other, and mostly have the same text.
class RunTexts {
 public:
  explicit RunTexts(const Submission& submission) : submission_(submission) {}

  const std::string& levels(size_t run) {
    const size_t cell = submission_.runs[run].cell;
    if (cell_ != cell)
      levels_ =
          to_text(levels_of(submission_.study, submission_.grid.cells[cell]));
    cell_ = cell;
    return levels_;
  }

  const std::string& settings(size_t run) {
    const PlannedRun& planned = submission_.plan.runs.at(run);
    if (last_ == nullptr || last_->parts != planned.parts ||
        last_->settings != planned.settings) {
      settings_ = to_text(submission_.plan.settings_of(planned));
    }
    last_ = &planned;
    return settings_;
  }

 private:
  const Submission& submission_;
  std::optional<size_t> cell_;
  const PlannedRun* last_ = nullptr;
  std::string levels_;
  std::string settings_;
};

struct RunRow {
  size_t position = 0;  // In the submission.
  std::int64_t id = 0;
  std::vector<std::int64_t> jobs;
  const RunChoice* choice = nullptr;
};

RunRow row_for(const Reuse& reuse, size_t position,
               const std::vector<std::int64_t>& job_ids) {
  RunRow row;
  row.position = position;
  row.choice = &reuse.runs[position];
  if (row.choice->known) row.id = row.choice->known->id;
  if (row.choice->kept) row.jobs = row.choice->known->jobs;
  if (row.choice->evaluation)
    row.jobs.push_back(job_ids[*row.choice->evaluation]);
  if (row.choice->kept) return row;
  for (const size_t place : row.choice->jobs) {
    if (std::ranges::count(row.jobs, job_ids[place]) == 0)
      row.jobs.push_back(job_ids[place]);
  }
  return row;
}

/// Brings the runs that the study had up to date, and hides the others.
void update_runs(pqxx::work& transaction, std::int64_t study_id,
                 const Submission& submission,
                 const std::vector<RunRow>& rows) {
  transaction.exec(R"sql(
      CREATE TEMPORARY TABLE replanned_run (id bigint, jobs bigint[], settings jsonb,
        accepted text, accepted_digest text, renewed boolean) ON COMMIT DROP)sql");
  RunTexts texts(submission);
  auto stream = pqxx::stream_to::table(transaction, {"replanned_run"});
  for (const auto& row : rows) {
    const auto& choice = *row.choice;
    const auto if_kept = [&](const std::string& text) {
      return choice.kept ? std::optional(text) : std::nullopt;
    };
    stream.write_values(row.id, row.jobs, texts.settings(row.position),
                        if_kept(choice.change), if_kept(choice.change_digest),
                        !choice.kept && !choice.change.empty());
  }
  stream.complete();
  transaction.exec(fmt::format(R"sql(
      ANALYZE replanned_run (id);
      UPDATE run r SET current = false WHERE study_id = {0} AND current
        AND NOT EXISTS (SELECT FROM replanned_run p WHERE p.id = r.id);
      -- What the user discarded is a result, and not the run's next one.
      UPDATE run r SET current = true, settings = p.settings, accepted = p.accepted,
        accepted_digest = p.accepted_digest,
        discarded = CASE WHEN NOT renewed THEN discarded END
      FROM replanned_run p
      WHERE r.id = p.id AND (NOT r.current OR renewed OR r.settings <> p.settings
        OR r.accepted_digest IS DISTINCT FROM p.accepted_digest);

      -- A result that comes back is discarded if it last was.
      WITH earlier AS NOT MATERIALIZED (
        SELECT t.*, s.version FROM study s JOIN run t ON t.study_id = s.id
        WHERE s.version_of = {0})
      UPDATE run r SET discarded = (
        SELECT discarded FROM earlier t WHERE t.key = r.key AND EXISTS (
          SELECT FROM run_job WHERE run_id = t.id HAVING array_agg(job_id) @> p.jobs)
        ORDER BY version DESC LIMIT 1)
      FROM replanned_run p WHERE r.id = p.id AND renewed
        AND r.key IN (SELECT key FROM earlier WHERE discarded IS NOT NULL);

      -- Which scores are partial depends on all of a run's jobs.
      WITH dropped AS (
        DELETE FROM run_job USING replanned_run p
        WHERE run_id = p.id AND job_id <> ALL (p.jobs) RETURNING run_id, p.jobs)
      UPDATE run_job kept SET settled = false FROM dropped
      WHERE kept.run_id = dropped.run_id AND kept.job_id = ANY (dropped.jobs);
      -- So does whether a training must report the primary score itself.
      WITH added AS (
        INSERT INTO run_job (run_id, job_id) SELECT id, unnest(jobs) FROM replanned_run
        ON CONFLICT DO NOTHING RETURNING run_id)
      UPDATE run_job SET settled = false
      WHERE flaw IS NOT NULL AND run_id IN (TABLE added))sql",
                               study_id));
}

void insert_runs(pqxx::work& transaction, std::int64_t study_id,
                 const Submission& submission,
                 const std::vector<RunRow>& rows) {
  RunTexts texts(submission);
  auto runs = pqxx::stream_to::raw_table(
      transaction, "run", "id, study_id, key, seed, levels, settings");
  for (const auto& row : rows) {
    const auto& run = submission.runs[row.position];
    runs.write_values(row.id, study_id, run.key, run.seed,
                      texts.levels(row.position), texts.settings(row.position));
  }
  runs.complete();
  auto pairs =
      pqxx::stream_to::raw_table(transaction, "run_job", "run_id, job_id");
  for (const auto& row : rows) {
    for (const auto job : row.jobs) pairs.write_values(row.id, job);
  }
  pairs.complete();
}

}  // namespace

void store_runs(pqxx::work& transaction, std::int64_t study_id,
                const Submission& submission, const Reuse& reuse,
                const std::vector<std::int64_t>& job_ids) {
  const auto& before = reuse.known->runs;
  std::vector<RunRow> known;
  std::vector<RunRow> fresh;
  for (size_t i = 0; i < submission.runs.size(); ++i)
    (reuse.runs[i].known ? known : fresh).push_back(row_for(reuse, i, job_ids));
  auto id = reserve_numbers(transaction, "run_id_seq", fresh.size());
  for (auto& row : fresh) row.id = id++;

  if (!before.empty()) update_runs(transaction, study_id, submission, known);
  insert_runs(transaction, study_id, submission, fresh);
  transaction.exec(
      "ANALYZE run (id, study_id, current), job (id, state), run_job");

  // A new run of new jobs is queued as it stands.
  std::vector<std::int64_t> with_history;
  with_history.reserve(known.size());
  for (const auto& row : known) with_history.push_back(row.id);
  for (const auto& row : fresh) {
    const auto is_known = [&](size_t job) { return reuse.jobs[job].known; };
    if (std::ranges::any_of(row.choice->jobs, is_known))
      with_history.push_back(row.id);
  }
  transaction.exec("SELECT requeue($1)", pqxx::params{kUtf8, with_history});
  if (!before.empty()) transaction.exec("SELECT park_unwanted_jobs()");
}

}  // namespace ablate

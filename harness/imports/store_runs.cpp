#include "harness/imports/store_runs.h"

#include <fmt/format.h>

#include "common/tables/lines.h"
#include "harness/imports/sources/progress.h"
#include "harness/ingest/event_limits.h"
#include "harness/ingest/store_events.h"
#include "harness/queue/store_plan.h"
#include "harness/system/host.h"

namespace ablate::imports {
namespace {

void store_events_of(pqxx::work& transaction, std::int64_t job,
                     const Candidate& candidate, const ImportOptions& options) {
  constexpr size_t kMostEvents = 50'000;
  EventLimits limits;
  EventBatch batch;
  const auto flush = [&] {
    batch.may_repeat_points = limits.take_steps_went_back();
    store_events(transaction, {job, 1}, batch);
    batch.events.clear();
    batch.lines.clear();
  };
  emit_events(candidate.run, options, [&](Event event) {
    if (const auto excess = limits.admit(event))
      FilePlace{candidate.record.place}.refuse(excess->cause);
    batch.events.push_back(std::move(event));
    batch.lines.push_back(++batch.end);
    if (batch.events.size() == kMostEvents) flush();
  });
  flush();
}

std::optional<std::string> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(as_valid_text(text));
}

}  // namespace

void store_imported_jobs(pqxx::work& transaction,
                         const std::vector<StudyRun>& runs,
                         const ImportOptions& options, std::int64_t first_job) {
  std::vector<const Candidate*> fresh;
  for (const StudyRun& run : runs) {
    if (run.content != nullptr) fresh.push_back(run.content);
  }
  if (fresh.empty()) return;
  transaction.exec(R"sql(
      CREATE TEMPORARY TABLE imported_job (id bigint, key text, record jsonb, error text,
        warning text, started double precision, seconds double precision) ON COMMIT DROP)sql");
  auto stream = pqxx::stream_to::table(transaction, {"imported_job"});
  for (std::int64_t job = first_job; const Candidate* candidate : fresh) {
    const SourceRun& run = candidate->run;
    stream.write_values(job++, random_hex(32), to_text(candidate->record),
                        unless_empty(candidate->error),
                        unless_empty(run.warning), run.started, run.seconds);
  }
  stream.complete();
  // Only a running attempt takes events. A time that no calendar has is
  // unknown.
  transaction.exec(R"sql(
      INSERT INTO job (id, key, recipe, attempt, scored, state, error, kind, input_sets, needs,
        device, memory, memory_estimated, precision, work, place, retries, finished_at, launch,
        parts) OVERRIDING SYSTEM VALUE
      SELECT id, key, key, 1, true, CASE WHEN error IS NULL THEN 'succeeded' ELSE 'failed' END,
        error, 'import', '{}', '{}', '', 0, false, '', 1, 0, 0, now(),
        jsonb_build_object('runner', 'import', 'payload', record, 'facts', '{}'::jsonb), '{}'
      FROM imported_job;
      INSERT INTO attempt (job_id, number, started_at, warning)
      SELECT id, 1, CASE WHEN started BETWEEN 1 AND 1e10 THEN to_timestamp(started) ELSE now() END,
        warning
      FROM imported_job)sql");
  for (size_t done = 0; done < fresh.size(); ++done) {
    if (done % 100 == 0)
      show_progress(
          {fmt::format("Storing run {} of {}", done + 1, fresh.size())});
    store_events_of(transaction, first_job + static_cast<std::int64_t>(done),
                    *fresh[done], options);
  }
  show_progress({});
  transaction.exec(R"sql(
      UPDATE job SET state = 'failed', error = events_fault FROM imported_job i, attempt
      WHERE job.id = i.id AND job_id = i.id AND events_fault IS NOT NULL;
      UPDATE attempt SET state = j.state, error = j.error, sealed = true,
        finished_at = started_at + make_interval(
          secs => CASE WHEN seconds BETWEEN 0 AND 1e9 THEN seconds ELSE 0 END)
      FROM imported_job JOIN job j USING (id) WHERE job_id = j.id)sql");
}

void store_imported_runs(pqxx::work& transaction, std::int64_t study,
                         const Reconciled& reconciled, const Layout& layout,
                         std::int64_t first_job) {
  auto next_run = reserve_numbers(transaction, "run_id_seq", reconciled.added);
  transaction.exec(R"sql(
      CREATE TEMPORARY TABLE imported_run (id bigint, job bigint, shown boolean, seed bigint,
        levels jsonb, settings jsonb) ON COMMIT DROP)sql");
  auto stream = pqxx::stream_to::table(transaction, {"imported_run"});
  for (size_t place = 0; place < layout.runs.size(); ++place) {
    const StudyRun& run = reconciled.runs[place];
    const PlacedRun& placed = layout.runs[place];
    stream.write_values(
        run.id != 0 ? run.id : next_run++,
        run.content != nullptr ? std::optional(first_job++) : std::nullopt,
        placed.shown, placed.seed, to_text(placed.levels),
        to_text(placed.settings));
  }
  stream.complete();
  transaction.exec("DELETE FROM run WHERE id = ANY ($1)",
                   pqxx::params{kUtf8, reconciled.removed});
  // A new result takes a discarded run back in, as it does in any study. The
  // tables grow while settle() keeps its plans, so those must use the indexes.
  transaction.exec(fmt::format(R"sql(
      ANALYZE imported_run (id, job);
      UPDATE run r SET (current, seed, levels, settings) = (shown, i.seed, i.levels, i.settings),
        discarded = CASE WHEN job IS NULL THEN discarded END
      FROM imported_run i WHERE r.id = i.id AND (job IS NOT NULL
        OR (current, r.seed, r.levels, r.settings) <> (shown, i.seed, i.levels, i.settings));
      DELETE FROM run_job USING imported_run WHERE run_id = id AND job IS NOT NULL;
      INSERT INTO run (id, study_id, key, current, seed, levels, settings) OVERRIDING SYSTEM VALUE
      SELECT id, {0}, id, shown, seed, levels, settings FROM imported_run i
      WHERE NOT EXISTS (SELECT FROM run WHERE id = i.id);
      INSERT INTO run_job (run_id, job_id) SELECT id, job FROM imported_run WHERE job IS NOT NULL;
      ANALYZE run (id, study_id, current), job (id, state), run_job, attempt (job_id, number, state),
        score;
      SET LOCAL enable_seqscan = off;
      SELECT settle(run_id, job_id) FROM run r JOIN run_job ON run_id = r.id
      JOIN job j ON j.id = job_id WHERE study_id = {0} AND j.state = 'succeeded' AND NOT settled;
      RESET enable_seqscan;
      ANALYZE chosen_score, run_job)sql",
                               study));
}

}  // namespace ablate::imports

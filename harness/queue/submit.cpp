#include "harness/queue/submit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/queue/designs.h"
#include "harness/queue/end_hooks.h"
#include "harness/queue/garbage.h"
#include "harness/queue/labels.h"
#include "harness/queue/pruning.h"
#include "harness/queue/store_plan.h"
#include "harness/queue/study_view.h"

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

/// Names the axes and levels that `axes` has and `others` lacks, if any.
void add_levels_beyond(const Json& axes, const Json& others, const char* fate,
                       std::vector<std::string>& changes) {
  constexpr size_t kMostLevelsNamed = 5;
  std::map<std::string, std::set<Json>> known;
  for (const Json& axis : others) {
    known[axis["name"].get<std::string>()].insert(axis["levels"].begin(),
                                                  axis["levels"].end());
  }
  std::vector<std::string> names;
  for (const Json& axis : axes) {
    const auto name = axis["name"].get<std::string>();
    if (!known.contains(name)) {
      names.push_back("the axis " + name);
      continue;
    }
    for (const Json& level : axis["levels"]) {
      if (!known[name].contains(level))
        names.push_back(name + "=" + display(level));
    }
  }
  if (const size_t all = names.size(); all > kMostLevelsNamed) {
    names.resize(kMostLevelsNamed);
    names.push_back(fmt::format("and {} more", all - kMostLevelsNamed));
  }
  if (!names.empty())
    changes.push_back(fmt::format("{} {}", fmt::join(names, ", "), fate));
}

/// Whether a job that was to get the new snapshot has finished on its old one.
bool has_been_overtaken(pqxx::work& transaction, const Reuse& reuse) {
  std::vector<std::int64_t> moved;
  for (const auto& job : reuse.jobs) {
    if (job.needed && job.known && !job.known->has_result() &&
        !job.stays_on_its_snapshot)
      moved.push_back(job.known->id);
  }
  return transaction.query_value<bool>(R"sql(
      SELECT EXISTS (SELECT FROM job JOIN unnest($1::bigint[]) AS moved (id) USING (id)
                     WHERE state IN ('succeeded', 'diverged')))sql",
                                       pqxx::params{kUtf8, moved});
}

/// Keeps the study as it stands, if the submission changes it.
void begin_version_if_changed(pqxx::work& transaction,
                              const Submission& submission,
                              const Reuse& reuse) {
  const auto& study = submission.study;
  const auto found = transaction.exec(
      R"sql(
      SELECT id, source <> $2, array_to_json(array_remove(ARRAY[
        CASE WHEN metric <> $3 THEN 'the metric is now ' || $3 END,
        CASE WHEN goal <> $4 THEN 'the goal is now ' || $4 END,
        CASE WHEN prune <> $9 THEN 'pruning is now ' || CASE WHEN prune THEN 'off' ELSE 'on' END END,
        CASE WHEN margin IS DISTINCT FROM $5 THEN 'the margin changed' END,
        CASE WHEN (tuned_axes, by_axes) <> ($6, $7) THEN '`tune` or `by` changed' END], NULL)),
        axes <> $8, axes
      FROM study WHERE name = $1)sql",
      pqxx::params{kUtf8, study.name, as_valid_text(study.source), study.metric,
                   study.minimise ? "min" : "max", study.margin, study.tune,
                   study.by, to_text(axes_json(study)), study.prune});
  if (found.empty()) return;
  auto changes = design_changes(transaction, submission, reuse);
  if (found[0][3].as<bool>()) {
    const Json before = Json::parse(found[0][4].view());
    const Json now = axes_json(study);
    add_levels_beyond(now, before, "added", changes);
    add_levels_beyond(before, now, "taken out", changes);
  }
  std::ranges::move(reuse.record(study.replication.seconds.has_value()),
                    std::back_inserter(changes));
  for (const auto& change : Json::parse(found[0][2].view()))
    changes.push_back(change);
  if (changes.empty() && found[0][3].as<bool>())
    changes.emplace_back("the order of the axes or levels changed");
  if (changes.empty() && found[0][1].as<bool>())
    changes.emplace_back("the study file was edited");
  if (changes.empty()) return;
  transaction.exec("SELECT begin_version($1, $2)",
                   pqxx::params{kUtf8, found[0][0].view(), changes});
}

std::int64_t store_study(pqxx::work& transaction,
                         const Submission& submission) {
  const auto& study = submission.study;
  const std::string goal = study.minimise ? "min" : "max";
  const auto shared_seeds = study.replication.has_own_seeds()
                                ? std::vector<std::int64_t>{}
                                : study.seeds;
  auto excluded = Json::array();
  for (const auto& [cell, exclusion] : submission.grid.excluded) {
    excluded.push_back({{"levels", levels_of(study, cell)},
                        {"reason", study.exclusions[exclusion].reason}});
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
                         axes, tuned_axes, by_axes, excluded, notes, criteria)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
      ON CONFLICT (name) DO UPDATE SET
        (file, source, runner, metric, goal, margin, seeds, axes, tuned_axes,
         by_axes, excluded, notes, criteria, queued_at, snapshot)
        = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14,
           clock_timestamp(), NULL)
      RETURNING id)sql",
      pqxx::params{kUtf8, study.name, as_valid_text(study.file),
                   as_valid_text(study.source), study.runner, study.metric,
                   goal, study.margin, shared_seeds, to_text(axes_json(study)),
                   study.tune, study.by, to_text(excluded),
                   submission.plan.notes, to_text(study.criteria)});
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
  const bool moved =
      !std::filesystem::exists(file, missing) &&
      (holder[0][1].view() == as_valid_text(study.source) ||
       std::filesystem::path(file).filename() == study.file.filename());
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

std::optional<std::int64_t> submit(Database& database,
                                   const Workspace& workspace,
                                   const Submission& submission,
                                   const Reuse& reuse, CommandInputs* inputs) {
  std::optional<std::int64_t> study_id;
  database.transact([&](pqxx::work& transaction) {
    transaction.exec("SELECT lock_queue()");
    if (work_stamp(transaction, submission.study.name) != reuse.known->stamp ||
        (inputs && has_been_overtaken(transaction, reuse))) {
      return;
    }
    begin_version_if_changed(transaction, submission, reuse);
    study_id = store_study(transaction, submission);
    store_runs(transaction, *study_id, submission, reuse,
               store_jobs(transaction, submission, reuse, inputs));
    store_design(transaction, *study_id, submission, reuse);
    store_pruning(transaction, *study_id, submission.study.prune);
    store_file_labels(transaction, *study_id, submission.study.labels);
    store_end_hook(transaction, *study_id, submission.study);
    if (inputs) inputs->store_snapshot(transaction, *study_id);
    if (!reuse.known->jobs.empty())
      requeue_missing_folders(transaction, *study_id, workspace);
  });
  if (!study_id) return study_id;
  if (inputs) remove_unused_snapshots(database, workspace);
  refresh_study_view(database, *study_id);
  return study_id;
}

}  // namespace ablate

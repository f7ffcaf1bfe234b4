#include "harness/queue/garbage.h"

#include "harness/queue/command_inputs.h"

namespace ablate {
namespace {

std::uintmax_t remove_counting_bytes(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::uintmax_t bytes = 0;
  if (!fs::exists(folder)) return bytes;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_symlink()) continue;
    if (entry.is_regular_file()) bytes += entry.file_size();
    // A job may have made a folder read-only.
    std::error_code not_ours;
    if (entry.is_directory())
      fs::permissions(entry, fs::perms::owner_all, fs::perm_options::add,
                      not_ours);
  }
  fs::remove_all(folder);
  return bytes;
}

/// Deletes the runs that a query selects, whose parameter is the study.
void give_up_runs(pqxx::work& transaction, const std::string& query,
                  std::optional<std::int64_t> study) {
  transaction.exec("SELECT lock_queue()");
  transaction.exec("WITH gone AS (" + query + R"sql(), marked AS (
        UPDATE job SET given_up = true
        WHERE id IN (SELECT job_id FROM run_job WHERE run_id IN (TABLE gone)))
      DELETE FROM run WHERE id IN (TABLE gone))sql",
                   pqxx::params{study});
}

constexpr auto kSupersededRuns = R"sql(
    SELECT r.id FROM run r JOIN study s ON s.id = r.study_id
    WHERE s.version_of = coalesce($1, s.version_of))sql";

}  // namespace

Superseded count_superseded(Database& database,
                            std::optional<std::int64_t> study) {
  const auto row =
      database
          .exec(std::string("WITH old AS (") + kSupersededRuns + R"sql()
      SELECT (SELECT count(DISTINCT study_id) FROM run WHERE id IN (TABLE old)), count(*)
      FROM job j, LATERAL (
        SELECT count(*) AS runs, count(old.id) AS old_runs
        FROM run_job LEFT JOIN old ON old.id = run_id WHERE job_id = j.id) AS had
      WHERE state IN ('succeeded', 'diverged') AND runs = old_runs
        AND (runs > 0 OR $1 IS NULL AND NOT given_up))sql",
                pqxx::params{study})
          .one_row();
  return {row[0].as<std::int64_t>(), row[1].as<std::int64_t>()};
}

void give_up_superseded(Database& database, std::optional<std::int64_t> study) {
  database.transact([&](pqxx::work& transaction) {
    give_up_runs(transaction, kSupersededRuns, study);
    if (study) return;
    transaction.exec(R"sql(
        UPDATE job SET given_up = true
        WHERE NOT EXISTS (SELECT FROM run_job WHERE job_id = job.id))sql");
  });
}

void give_up_hidden(Database& database, std::optional<std::int64_t> study) {
  database.transact([&](pqxx::work& transaction) {
    give_up_runs(transaction, R"sql(
        SELECT r.id FROM run hidden
        JOIN study s ON hidden.study_id = coalesce(s.version_of, s.id)
        JOIN run r ON (r.study_id, r.key) = (s.id, hidden.key)
        WHERE NOT hidden.current AND NOT hidden.reserved
          AND hidden.study_id = coalesce($1, hidden.study_id))sql",
                 study);
  });
}

void remove_unused_snapshots(Database& database, const Workspace& workspace) {
  pqxx::result unused;
  database.transact([&](pqxx::work& transaction) {
    transaction.exec("SELECT lock_queue()");
    // An attempt may still run on a snapshot that its job has since left.
    unused = transaction.exec(R"sql(
        DELETE FROM snapshot WHERE name IN (
          SELECT name FROM snapshot EXCEPT SELECT snapshot FROM study
          EXCEPT SELECT launch ->> 'snapshot' FROM job)
        AND NOT EXISTS (SELECT FROM job WHERE state = 'running') RETURNING name)sql");
  });
  for (const auto& [name] : unused.iter<std::string>())
    remove_snapshot(workspace.root(), name);
}

Collected collect_garbage(Database& database, const Workspace& workspace) {
  Collected collected;
  std::vector<std::filesystem::path> folders;
  database.transact([&](pqxx::work& transaction) {
    transaction.exec("SELECT lock_queue()");
    transaction.exec(R"sql(
        CREATE TEMPORARY TABLE garbage ON COMMIT DROP AS
        SELECT id FROM job WHERE state <> 'running'
          AND (given_up OR state NOT IN ('succeeded', 'diverged'))
          AND NOT EXISTS (SELECT FROM run_job WHERE job_id = job.id))sql");
    for (const auto& [key, number, worker] :
         transaction.query<std::string, int, std::string>(
             "SELECT key, number, worker_id FROM attempt_place JOIN garbage ON "
             "id = job_id")) {
      folders.push_back(workspace.attempt(key, number, worker).path);
    }
    collected.jobs =
        transaction.query_value<std::int64_t>("SELECT count(*) FROM garbage");
    transaction.exec(R"sql(
        DELETE FROM point WHERE job_id IN (TABLE garbage);
        DELETE FROM curve_summary WHERE job_id IN (TABLE garbage);
        DELETE FROM job WHERE id IN (TABLE garbage);
        DELETE FROM payload_part WHERE digest IN (
          SELECT digest FROM payload_part EXCEPT SELECT unnest(parts) FROM job);
        -- A running job may have stored a set that it is about to refer to.
        DELETE FROM package_set WHERE digest IN (
          SELECT digest FROM package_set EXCEPT SELECT package_set FROM attempt)
          AND NOT EXISTS (SELECT FROM job WHERE state = 'running');
        DELETE FROM input_set WHERE digest IN (
          SELECT digest FROM input_set EXCEPT SELECT unnest(input_sets || lookups) FROM job)
          AND NOT EXISTS (SELECT FROM job WHERE state = 'running'))sql");
  });
  for (const auto& folder : folders) {
    collected.bytes += remove_counting_bytes(folder);
    std::error_code not_empty;
    std::filesystem::remove(folder.parent_path(), not_empty);
  }
  remove_unused_snapshots(database, workspace);
  if (const auto alone = FileLock::try_exclusive(snapshots_lock(workspace)))
    collected.bytes += remove_unused_copies(workspace.root());
  return collected;
}

}  // namespace ablate

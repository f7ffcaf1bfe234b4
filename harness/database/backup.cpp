#include "harness/database/backup.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "common/files.h"
#include "harness/database/address.h"
#include "harness/database/migrations.h"
#include "harness/database/pooler.h"
#include "harness/system/host.h"

namespace ablate {

void dump_database(Database& database, const std::filesystem::path& file) {
  require_own_session(database.url(), "pg_dump");
  const auto partial =
      fmt::format("{}.{}.partial", file.string(), random_hex(4));
  write_file_atomically(partial, "", true);
  const auto finished = run_to_end(client_command(
      "pg_dump", database.url(),
      {"--format=custom", "--exclude-table-data=ablate_private.curve_summary",
       "--file=" + partial}));
  if (!finished.exit.succeeded()) {
    std::filesystem::remove(partial);
    throw std::runtime_error("the dump failed: " + last_line(finished.errors));
  }
  std::filesystem::rename(partial, file);
}

void restore_database(Database& database, const std::filesystem::path& file) {
  open_for_reading(file);
  require_own_session(database.url(), "pg_restore");
  const auto archive = std::filesystem::absolute(file).string();
  const auto contents = run_to_end(
      {.arguments = {postgres_programs() / "pg_restore", "--list", archive}});
  if (contents.output.find("TABLE ablate_private migration") ==
      std::string::npos) {
    throw InputError(
        fmt::format("{} is not a file that `db dump` wrote", file.string()));
  }
  database.transact([](pqxx::work& transaction) {
    transaction.exec("SELECT lock_queue()");
    if (transaction.query_value<bool>(
            "SELECT EXISTS (TABLE study) OR EXISTS (TABLE job)")) {
      throw InputError(
          "this database already holds results, and restoring would replace "
          "them; set ABLATE_HOME "
          "to a new folder, or ABLATE_DATABASE_URL to an empty database");
    }
    transaction.exec("DROP SCHEMA study, ablate, ablate_private CASCADE");
  });
  const auto finished = run_to_end(client_command(
      "pg_restore", database.url(),
      {"--single-transaction", "--no-owner", "--no-acl", archive}));
  database.use(migrate);
  if (!finished.exit.succeeded()) {
    throw InputError(fmt::format("{} could not be restored: {}", file.string(),
                                 first_line(finished.errors)));
  }
  // Workers that were up at the time of the dump belong to the other database.
  database.exec("DELETE FROM worker");
  database.exec("UPDATE job SET slurm_id = NULL WHERE slurm_id IS NOT NULL");
  database.exec("ANALYZE");
}

}  // namespace ablate

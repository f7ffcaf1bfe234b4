#include "harness/queue/end_hooks.h"

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "harness/queue/status.h"
#include "schema/states.h"

namespace ablate {

void store_end_hook(pqxx::work& transaction, std::int64_t study_id,
                    const Study& study) {
  if (study.on_end.empty()) {
    transaction.exec("DELETE FROM end_hook WHERE study_id = $1",
                     pqxx::params{study_id});
    return;
  }
  transaction.exec(R"sql(
      INSERT INTO end_hook AS h (study_id, command, directory, uid) VALUES ($1, $2, $3, $4)
      ON CONFLICT (study_id) DO UPDATE SET
        (command, directory, uid, armed) = ($2, $3, $4, h.armed OR h.command <> $2))sql",
                   pqxx::params{study_id, to_text(study.on_end),
                                as_valid_text(study.folder()), ::geteuid()});
}

std::vector<EndHook> due_end_hooks(Database& database, const HookScope& scope) {
  std::vector<EndHook> hooks;
  for (const auto& row : database.rows(
           R"sql(
      SELECT id, name, command, directory FROM end_hook JOIN study ON id = study_id
      WHERE armed AND study_id = coalesce($1, study_id) AND ($2 OR uid = $3)
        AND NOT has_jobs_left(study_id) ORDER BY id)sql",
           pqxx::params{scope.study, scope.of_any_user, ::geteuid()})) {
    auto& hook = hooks.emplace_back();
    hook.study.id = row["id"];
    hook.study.name = row["name"];
    hook.command = row["command"];
    hook.directory = row["directory"];
  }
  return hooks;
}

bool claim_end_hook(Database& database, std::int64_t study,
                    const std::string& claim) {
  return database
      .exec("SELECT claim_end_hook($1, $2)", pqxx::params{study, claim})[0][0]
      .as<bool>();
}

std::string study_outcome(Database& database, std::int64_t study) {
  const auto stopped = database.exec(R"sql(
      SELECT FROM run WHERE study_id = $1 AND current AND discarded IS NULL
        AND starts_with(cancelled, 'the study stopped early') LIMIT 1)sql",
                                     pqxx::params{study});
  if (!stopped.empty()) return "stopped";
  const auto states = run_states(database, study);
  if (states.contains("cancelled")) return "cancelled";
  return std::ranges::any_of(states | std::views::keys, is_unresolved)
             ? "failed"
             : "finished";
}

void record_hook_error(Database& database, std::int64_t study,
                       const std::string& error) {
  database.exec("UPDATE end_hook SET error = $2 WHERE study_id = $1",
                pqxx::params{study, as_valid_text(error)});
}

std::optional<std::string> hook_error(Database& database, std::int64_t study) {
  return database
      .exec("SELECT min(error) FROM end_hook WHERE study_id = $1",
            pqxx::params{study})[0][0]
      .as<std::optional<std::string>>();
}

}  // namespace ablate

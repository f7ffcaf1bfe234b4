#pragma once

// A study's `on_end`. It is armed while the study has work, and the one process
// that disarms it runs it.

#include "harness/queue/upkeep.h"
#include "harness/study/study.h"

namespace ablate {

struct EndHook {
  StudyName study;
  std::vector<std::string> command;
  std::string directory;
};

/// Which hooks a process may run.
struct HookScope {
  std::optional<std::int64_t> study;
  bool of_any_user = false;  // Otherwise only those that this user submitted.
};

void store_end_hook(pqxx::work& transaction, std::int64_t study_id,
                    const Study& study);

/// Those that are armed, and whose studies have no job left to run.
std::vector<EndHook> due_end_hooks(Database& database, const HookScope& scope);

/// Whether the caller is the one to run it. Safe to repeat with one `claim`.
bool claim_end_hook(Database& database, std::int64_t study,
                    const std::string& claim);

/// "finished", "failed", "stopped" or "cancelled".
std::string study_outcome(Database& database, std::int64_t study);

void record_hook_error(Database& database, std::int64_t study,
                       const std::string& error);

/// How the study's hook last went wrong, if it did.
std::optional<std::string> hook_error(Database& database, std::int64_t study);

}  // namespace ablate

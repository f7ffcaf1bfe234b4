#include "harness/cli/on_end.h"

#include <fmt/format.h>

#include <condition_variable>

#include "common/text.h"
#include "harness/cli/report.h"
#include "harness/cli/status.h"
#include "harness/queue/status.h"
#include "harness/queue/study_view.h"
#include "harness/scheduler/outage.h"
#include "harness/study/on_end.h"
#include "harness/system/console.h"
#include "harness/system/host.h"
#include "harness/system/process.h"
#include "harness/system/stop_signals.h"

namespace ablate {
namespace {

constexpr std::chrono::minutes kLongestHook(10);

Environment hook_environment(Session& session, const EndHook& hook) {
  constexpr size_t kLongestAnswer = 1 << 16;  // Linux takes twice that.
  auto& database = session.database();
  const auto& study = hook.study;
  auto environment = current_environment();
  environment["PWD"] = hook.directory;
  environment["ABLATE_HOME"] = session.workspace().root();
  environment["ABLATE_STUDY"] = study.name;
  environment["ABLATE_OUTCOME"] = study_outcome(database, study.id);
  environment["ABLATE_SUMMARY"] =
      study.name + ": " + describe_states(run_states(database, study.id));
  environment["ABLATE_REPORT"] = environment["ABLATE_ANSWER"] = "";
  try {
    refresh_study_view(database, study.id);
    const auto report = publish_report(session, study.name);
    environment["ABLATE_REPORT"] = report.path;
    environment["ABLATE_ANSWER"] =
        whole_characters(report.answer, kLongestAnswer);
  } catch (const DatabaseUnavailable&) {
    throw;
  } catch (const std::exception& error) {
    say(fmt::format("warning: no report for 'on_end': {}", error.what()));
  }
  return environment;
}

/// Returns what went wrong, if anything.
std::optional<std::string> run_hook(const EndHook& hook,
                                    const Environment& environment) {
  constexpr size_t kMostShown = 4096;
  const auto output = Descriptor::in_memory();
  const auto value_of = [&](const std::string& name) {
    const auto found = environment.find(name);
    return found == environment.end() ? variable_value(name)
                                      : std::optional(found->second);
  };
  std::optional<Exit> exit;
  try {
    Process process({.arguments = hook_arguments(hook.command, value_of),
                     .directory = hook.directory,
                     .environment = environment,
                     .output = output.number(),
                     .errors = output.number()});
    const auto until = std::chrono::steady_clock::now() + kLongestHook;
    while (!exit && stop_requests() < 2 &&
           std::chrono::steady_clock::now() < until)
      exit = process.wait_for(std::chrono::milliseconds(100));
  } catch (const std::exception& error) {
    return error.what();
  }
  const auto said = as_valid_text(output.read_at(
      output.size() - std::min(output.size(), kMostShown), kMostShown));
  if (!trimmed(said).empty()) say(printable(trimmed(said)));
  if (!exit) return "it had not ended, and was stopped";
  if (exit->succeeded()) return std::nullopt;
  const auto cause = last_line(said);
  return exit->describe() + (cause.empty() ? "" : ": " + cause);
}

}  // namespace

void run_end_hooks(Session& session, const HookScope& scope) {
  auto& database = session.database();
  for (const auto& hook : due_end_hooks(database, scope)) {
    // It is left to a machine that has the study's folder.
    std::error_code missing;
    if (!std::filesystem::is_directory(hook.directory, missing)) continue;
    const auto environment = hook_environment(session, hook);
    const auto claim = random_hex(8);
    bool claimed = false;
    outlast_short_outage(
        [&] { claimed = claim_end_hook(database, hook.study.id, claim); });
    const auto cause = claimed ? run_hook(hook, environment) : std::nullopt;
    if (!cause) continue;
    const auto error =
        fmt::format("'on_end' failed on {}: {}", host_name(), *cause);
    say(printable(fmt::format("warning: {}: {}", hook.study.name, error)));
    record_hook_error(database, hook.study.id, error);
  }
}

void run_end_hooks_on_node(Session& session) {
  // A `run` that is still there looks every second, and then writes the report.
  constexpr int kHeadStartSeconds = 20;
  for (int waited = 0; waited < kHeadStartSeconds; ++waited) {
    if (due_end_hooks(session.database(), {}).empty() ||
        !sleep_unless_stopped(std::chrono::seconds(1)))
      return;
  }
  run_end_hooks(session, {});
}

EndHookWatch::EndHookWatch(Session& session, const HookScope& scope)
    : thread_([&session, scope](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any woken;
        while (!woken.wait_for(lock, stop, std::chrono::seconds(1),
                               [&] { return stop.stop_requested(); })) {
          try {
            if (stop_requests() == 0) run_end_hooks(session, scope);
          } catch (const std::exception&) {
            // The worker reports trouble with the database.
            continue;
          }
        }
      }) {}

}  // namespace ablate

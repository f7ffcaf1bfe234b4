#include "harness/cli/worker.h"

#include "common/files.h"
#include "harness/cli/commands.h"
#include "harness/cli/on_end.h"
#include "harness/cli/status.h"
#include "harness/queue/study_view.h"
#include "harness/queue/upkeep.h"
#include "harness/scheduler/progress.h"
#include "harness/scheduler/worker.h"
#include "harness/system/stop_signals.h"

namespace ablate {
namespace {

int work(const WorkerOptions& options, bool until_idle) {
  Session session;
  auto& database = session.database();
  const HookScope every_study{.of_any_user = true};
  {
    const EndHookWatch watch(session, every_study);
    const ProgressDisplay display(database, std::nullopt);
    Worker(session, options)
        .run(until_idle ? Worker::Until::kIdle : Worker::Until::kStopped);
  }
  if (stop_requests() > 0) return 0;
  std::map<std::string, std::int64_t> states;
  outlast_short_outage([&] {
    for (const auto& study : all_studies(database))
      refresh_study_view(database, study.id);
    states = run_states(database, std::nullopt);
    run_end_hooks(session, every_study);
  });
  // Runs that someone cancelled are not this worker's to finish.
  states.erase("cancelled");
  return exit_status_for(states);
}

}  // namespace

std::shared_ptr<WorkerOptions> add_worker_options(CLI::App& command) {
  auto options = std::make_shared<WorkerOptions>();
  command
      .add_option("--slots", options->slots,
                  "Jobs at a time; by default, as many as fit the cores")
      ->check(CLI::Range(1, 4096));
  command
      .add_option("--lease", options->lease_seconds,
                  "Seconds of silence after which others take a worker's jobs")
      ->envname("ABLATE_LEASE")
      ->check(CLI::Range(1.0, 86400.0))
      ->capture_default_str();
  return options;
}

Action define_worker(CLI::App& command) {
  const auto options = add_worker_options(command);
  const auto* until_idle =
      command.add_flag("--until-idle", "Exit when no job is left to run");
  // What a Slurm job runs.
  auto* url_file = command.add_option("--database-url-file")->group("");
  command.add_option("--job", options->only_job)->group("")->needs(url_file);
  return [=] {
    catch_stop_signals();
    if (!options->only_job) return work(*options, until_idle->count() > 0);
    std::optional<Session> session;
    outlast_short_outage(
        [&] { session.emplace(read_file(url_file->as<std::string>())); });
    Worker(*session, *options).run(Worker::Until::kOneAttempt);
    if (stop_requests() == 0)
      outlast_short_outage([&] { run_end_hooks_on_node(*session); });
    return 0;
  };
}

}  // namespace ablate

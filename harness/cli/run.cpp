#include <fmt/format.h>

#include "common/errors.h"
#include "harness/cli/commands.h"
#include "harness/cli/on_end.h"
#include "harness/cli/report.h"
#include "harness/cli/status.h"
#include "harness/cli/study_arguments.h"
#include "harness/cli/worker.h"
#include "harness/queue/designs.h"
#include "harness/queue/study_view.h"
#include "harness/scheduler/progress.h"
#include "harness/scheduler/slurm.h"
#include "harness/scheduler/worker.h"
#include "harness/system/console.h"
#include "harness/system/host.h"
#include "harness/system/stop_signals.h"

namespace ablate {
namespace {

/// A query that pastes into a shell whatever the study is called.
std::string example_query(const Study& study) {
  const auto is_plain = [](const std::string& name) {
    return name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
               std::string::npos &&
           std::isdigit(static_cast<unsigned char>(name.front())) == 0;
  };
  if (!is_plain(study.name) || !is_plain(study.metric))
    return "SELECT * FROM ablate.scores";
  return fmt::format("SELECT * FROM study.{} ORDER BY test_{}{} NULLS LAST",
                     study.name, study.metric, study.minimise ? "" : " DESC");
}

int conclude(Session& session, const Study& study, std::int64_t study_id) {
  auto& database = session.database();
  refresh_study_view(database, study_id);
  const auto states = run_states(database, study_id);
  const auto report = publish_report(session, study.name);
  fmt::print("{}: {}\n", printable(study.name), describe_states(states));
  if (const auto spent = time_spent(database, study_id))
    fmt::print("  {}\n", *spent);
  for (const auto& line : problem_lines(database, {study_id, study.name})) {
    fmt::print("  {}\n", printable(line));
  }
  fmt::print("\n{}\nReport: {}\n", report.answer,
             printable(report.path.string()));
  fmt::print("\nTry next:\n  {0} sql \"{1}\"\n  {0} serve\n", invocation(),
             example_query(study));
  return exit_status_for(states);
}

int run_study(const StudyArguments& arguments, WorkerOptions options,
              bool on_slurm) {
  if (on_slurm && options.slots) {
    throw InputError(
        "--slots is for local runs; with --on slurm, Slurm decides how many "
        "jobs run");
  }
  PlannedStudy planned(arguments);
  auto& session = planned.session();
  const auto& study = planned.submission().study;
  std::optional<SlurmDriver> slurm;
  const auto study_id = on_slurm
                            ? planned.submit([&](const PendingNeeds& pending) {
                                slurm.emplace(session, planned.submission(),
                                              pending, options.lease_seconds);
                              })
                            : planned.submit();
  options.only_study = study_id;
  catch_stop_signals();
  {
    const ProgressDisplay display(session.database(), study_id);
    if (slurm) {
      const EndHookWatch watch(session, {study_id});
      slurm->run(study_id);
    } else {
      Worker(session, options).run(Worker::Until::kEveryWorkerIdle);
    }
  }
  if (stop_requests() > 0) {
    say(on_slurm ? fmt::format("Submitted jobs go on in Slurm. Give the same "
                               "command to submit the "
                               "rest, or `{} cancel {}` to stop them.",
                               invocation(), study.name)
                 : "Stopped. Give the same command to go on from here.");
    return 1;
  }
  int status = 1;
  outlast_short_outage([&] { status = conclude(session, study, study_id); });
  std::fflush(stdout);
  outlast_short_outage([&] { run_end_hooks(session, {}); });
  return status;
}

}  // namespace

Action define_run(CLI::App& command) {
  const auto arguments = add_study_arguments(command);
  const auto options = add_worker_options(command);
  const auto* place = command.add_option("--on", "Where jobs run")
                          ->check(CLI::IsMember({"local", "slurm"}))
                          ->default_str("local");
  return [=] {
    return run_study(*arguments, *options, place->as<std::string>() == "slurm");
  };
}

}  // namespace ablate

#include "harness/cli/use.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "common/files.h"
#include "harness/queue/imported.h"
#include "harness/queue/upkeep.h"
#include "harness/results/finished_run.h"
#include "harness/results/report.h"
#include "harness/system/console.h"
#include "harness/system/host.h"
#include "harness/system/process.h"
#include "harness/system/runner_program.h"
#include "harness/system/stop_signals.h"

namespace ablate {
namespace {

/// Seeds are repeats rather than choices, so this is not the best one.
const reports::Run* first_success(const reports::Cell* cell) {
  if (cell == nullptr) return nullptr;
  const auto found = std::ranges::find_if(
      cell->runs, [](const auto* run) { return run->state == "succeeded"; });
  return found == cell->runs.end() ? nullptr : *found;
}

/// Returns the run's id, and the reason for it.
std::pair<std::int64_t, std::string> recommended_run(Database& database,
                                                     const std::string& study) {
  const auto report = load_report(database, load_outline(database, study));
  const auto& [results, groups] =
      std::tie(report.results(), report.analysis.groups);
  const auto succeeded =
      std::ranges::count(results.runs, "succeeded", &reports::Run::state);
  if (succeeded == 0) {
    throw InputError(
        fmt::format("no run of {0} has succeeded; see `{1} status {0}`", study,
                    invocation()));
  }
  const bool early =
      std::ranges::any_of(results.runs, is_pending, &reports::Run::state);
  const bool unscored = std::ranges::all_of(groups, [](const auto& group) {
    return group.obstacle == reports::Obstacle::kNoValidation;
  });
  std::vector<std::string> choices;
  for (const auto& group : groups) {
    const bool alone = group.cells.size() == 1;
    const auto* best = early ? group.leader : group.recommended;
    const auto* run = first_success(alone ? group.cells[0] : best);
    if (run == nullptr) continue;
    if (groups.size() > 1) {
      choices.push_back(fmt::format("{} for {}", run->id,
                                    reports::describe(results, group.within)));
      continue;
    }
    if (report.analysis.cells.size() == 1) return {run->id, ""};
    return {run->id, fmt::format(", whose cell validation recommends{}",
                                 early ? " so far" : "")};
  }
  throw InputError(
      choices.empty()
          ? fmt::format("{0} has {2}; give a run's "
                        "id, from `{1} sql \"SELECT run_id, levels, seed FROM "
                        "ablate.runs WHERE study = '{0}'\"`",
                        study, invocation(),
                        unscored
                            ? "no validation scores to choose a run by"
                            : "no recommended run, and its report says why")
          : fmt::format("validation recommends a run for each level of `by`; "
                        "give one of these ids: {}",
                        fmt::join(choices, "; ")));
}

}  // namespace

CLI::Option* add_run_argument(CLI::App& command) {
  return command
      .add_option(
          "run",
          "A run's id, or a study for the run that validation recommends")
      ->required();
}

ChosenRun choose_run(const std::string& word) {
  Session session;
  Database& database = session.database();
  const auto [study, runs, superseded] = select_runs(database, {word});
  const auto runner = summarise_run(database, runs.at(0)).runner;
  if (is_imported(database, study.name)) {
    throw InputError(fmt::format(
        "the runs of {} were imported, so Ablate does not have their models",
        study.name));
  }
  if (runner == kCommandRunner) {
    throw InputError(fmt::format(
        "{} runs a command of its own, so Ablate cannot load its models",
        study.name));
  }
  const bool by_id = runs.size() == 1 && word != study.name;
  const auto [id, reason] = by_id ? std::pair(runs[0], std::string())
                                  : recommended_run(database, study.name);
  auto run = load_finished_run(session, id);
  say(fmt::format("Using run {} of {} ({}){}.", id, study.name,
                  summarise_run(database, id).label, reason));
  return {runner, std::move(run)};
}

FileForRunner::FileForRunner(std::string name)
    : name_(name == "-" ? "/dev/stdin" : std::move(name)), path_(name_) {
  auto file = open_file_or_pipe(name_);
  // These name this process's own descriptors, which the runner does not share.
  if (std::filesystem::is_regular_file(name_) && !name_.starts_with("/dev/") &&
      !name_.starts_with("/proc/")) {
    return;
  }
  copy_ = Descriptor::in_memory();
  write_all(copy_.number(),
            std::string(std::istreambuf_iterator<char>(file), {}), name_);
  path_ = fmt::format("/proc/{}/fd/{}", ::getpid(), copy_.number());
}

std::string FileForRunner::reworded(std::string message) const {
  const auto place = message.find(path_);
  if (place != std::string::npos) message.replace(place, path_.size(), name_);
  return message;
}

std::string use_runner(
    const std::string& verb, const Json& request,
    const std::function<std::string(const PlanRefusal&)>& word) {
  const auto input = Descriptor::in_memory();
  const auto output = Descriptor::in_memory();
  write_all(input.number(), to_text(request), "the runner's input");
  ::lseek(input.number(), 0, SEEK_SET);
  catch_stop_signals();
  Process runner({.arguments = {runner_program(), verb},
                  .environment = environment_without_database(),
                  .input = input.number(),
                  .output = output.number(),
                  .errors = STDERR_FILENO,
                  .signal_when_orphaned = SIGKILL});
  while (stop_requests() == 0 &&
         !runner.wait_for(std::chrono::milliseconds(100))) {
  }
  if (stop_requests() > 0) throw std::runtime_error("interrupted");
  if (const auto exit = runner.wait(); !exit.succeeded()) {
    throw std::runtime_error(
        fmt::format("the runner could not {}: {}", verb, exit.describe()));
  }
  const auto reply = Json::parse(output.content());
  if (reply.contains("refusal")) throw InputError(word(reply["refusal"]));
  UseAnswer answer = reply.at("answer");
  for (const auto& note : answer.notes) say(note);
  return std::move(answer.output);
}

}  // namespace ablate

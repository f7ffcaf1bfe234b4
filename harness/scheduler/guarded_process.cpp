#include "harness/scheduler/guarded_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <csignal>
#include <cstring>

#include <boost/algorithm/string/replace.hpp>
#include "common/files.h"
#include "harness/inputs/snapshot_files.h"
#include "harness/system/host.h"

namespace ablate {
namespace {

void write_job_file(const Assignment& assignment) {
  auto job = assignment.launch.payload;
  job["needs"] = Json::array();
  for (const auto& needed : assignment.needs)
    job["needs"].push_back(needed.saved().string());
  const auto& folder = assignment.attempt.folder;
  write_all(
      Descriptor(folder.job_file(), O_WRONLY | O_CREAT | O_TRUNC).number(),
      to_text(job), folder.job_file());
  const Descriptor events(folder.events(), O_WRONLY | O_CREAT);
}

/// Puts ablate-tracer between the guard and what comes next in the command.
void add_tracer(const Assignment& assignment, Command& command) {
  const auto& attempt = assignment.attempt;
  const auto& launch = assignment.launch;
  const SnapshotFiles snapshot{assignment.workspace, launch.snapshot};
  command.arguments.insert(
      command.arguments.end(),
      {sibling_program("ablate-tracer"), snapshot.workspace, snapshot.name,
       attempt.folder.path, std::to_string(attempt.id.job)});
  auto& environment = command.environment;
  if (!launch.lists_inputs) {
    auto& path = environment["PYTHONPATH"];
    path = snapshot.python().string() + (path.empty() ? "" : ":") + path;
  }
}

Command guard_command(const Assignment& assignment,
                      const Collection& collection, int lifeline, int report) {
  write_job_file(assignment);
  const auto& launch = assignment.launch;
  const auto& folder = assignment.attempt.folder;
  const Environment own = {{"ABLATE_JOB", folder.job_file()},
                           {"ABLATE_EVENTS", folder.events()},
                           {"ABLATE_DIR", folder.saved()}};
  Command command{
      .arguments = {sibling_program("ablate-guard"), folder.log(),
                    folder.usage(), std::to_string(launch.memory_limit)},
      .directory = launch.directory,
      .environment = environment_without_database(),
      .input = lifeline,
      .output = report,
      .own_session = true};
  if (launch.is_traced()) add_tracer(assignment, command);
  const auto arguments =
      launch.runner == kCommandRunner
          ? launch.payload["command"].get<std::vector<std::string>>()
          : std::vector<std::string>{sibling_program("ablate-runner"), "run"};
  for (auto argument : arguments) {
    for (const auto& [name, value] : own) {
      boost::replace_all(argument, "${" + name + "}", value);
    }
    command.arguments.push_back(std::move(argument));
  }

  auto& environment = command.environment;
  for (const auto& [name, value] : own) environment[name] = value;
  for (const char* name : {"OMP_NUM_THREADS", "MKL_NUM_THREADS",
                           "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"}) {
    environment[name] = std::to_string(assignment.threads);
  }
  environment["CUDA_VISIBLE_DEVICES"] =
      fmt::format("{}", fmt::join(assignment.gpus, ","));
  environment.erase("ABLATE_GPU_MEMORY");
  if (assignment.gpu_share > 0)
    environment["ABLATE_GPU_MEMORY"] = std::to_string(assignment.gpu_share);
  environment["PWD"] = launch.directory;
  // Otherwise `logs --follow` shows nothing until a buffer fills.
  environment.emplace("PYTHONUNBUFFERED", "1");
  collection.prepare(environment);
  return command;
}

}  // namespace

GuardedProcess::GuardedProcess(const Assignment& assignment,
                               const Collection& collection)
    : guard_(guard_command(assignment, collection, lifeline_.first.number(),
                           report_.number())) {}

GuardedProcess::~GuardedProcess() {
  kill();
  guard_.wait();
}

void GuardedProcess::ask_to_stop() const { guard_.signal(SIGTERM); }

void GuardedProcess::kill() { lifeline_.second = Descriptor(); }

std::optional<GuardReport> GuardedProcess::wait_for(
    std::chrono::milliseconds time) {
  const auto exit = guard_.wait_for(time);
  if (!exit) return std::nullopt;
  // A guard that was killed takes its runner with it, and leaves no report.
  GuardReport report{.wait_status = exit->signal != 0 ? exit->signal : SIGKILL};
  if (const auto bytes = report_.content(); bytes.size() == sizeof report) {
    std::memcpy(&report, bytes.data(), sizeof report);
  }
  return report;
}

}  // namespace ablate

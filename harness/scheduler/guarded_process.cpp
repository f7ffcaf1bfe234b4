#include "harness/scheduler/guarded_process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>

#include <csignal>

#include <boost/algorithm/string/replace.hpp>
#include "common/files.h"
#include "harness/inputs/snapshot_files.h"
#include "harness/system/host.h"
#include "schema/job_channel.h"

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
                      const Collection& collection, int lifeline) {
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
      .output = lifeline,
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
  environment.erase(kJobChannelVariable);
  if (launch.runner != kCommandRunner) environment[kJobChannelVariable] = "1";
  environment["PWD"] = launch.directory;
  // Otherwise `logs --follow` shows nothing until a buffer fills.
  environment.emplace("PYTHONUNBUFFERED", "1");
  collection.prepare(environment);
  return command;
}

/// What a runner holds after this job, and what it was started with. Nothing
/// of it may add to the next job's memory.
Json loaded_by(const Assignment& assignment) {
  const auto& launch = assignment.launch;
  if (launch.runner == kCommandRunner) return {};
  auto loaded = Json::array({launch.directory, assignment.threads,
                             assignment.gpus, assignment.gpu_share});
  for (const char* place : {"/model", "/encoder", "/device",
                            "/settings/precision", "/settings/quantize"}) {
    loaded.push_back(launch.payload.value(Json::json_pointer(place), Json()));
  }
  return loaded;
}

std::pair<Descriptor, Descriptor> open_lifeline() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot open a socket");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

GuardedProcess::GuardedProcess(const Assignment& assignment,
                               const Collection& collection)
    : loaded_(loaded_by(assignment)),
      lifeline_(open_lifeline()),
      guard_(guard_command(assignment, collection, lifeline_.second.number())) {
  lifeline_.second = Descriptor();
}

GuardedProcess::~GuardedProcess() {
  kill();
  guard_.wait();
}

void GuardedProcess::ask_to_stop() const { guard_.signal(SIGTERM); }

void GuardedProcess::kill() const {
  ::shutdown(lifeline_.first.number(), SHUT_WR);
}

std::optional<GuardReport> GuardedProcess::wait_for(
    std::chrono::milliseconds time) {
  pollfd guard{lifeline_.first.number(), POLLIN, 0};
  if (::poll(&guard, 1, static_cast<int>(time.count())) <= 0)
    return std::nullopt;
  if (GuardReport report;
      ::recv(guard.fd, &report, sizeof report, 0) == sizeof report) {
    awaits_job_ = report.awaits_job;
    return report;
  }
  // A guard that was killed takes its runner with it, and leaves no report.
  const int signal = guard_.wait().signal;
  return GuardReport{.wait_status = signal != 0 ? signal : SIGKILL};
}

bool GuardedProcess::can_take(const Assignment& assignment) const {
  return awaits_job_ && loaded_by(assignment) == loaded_;
}

void GuardedProcess::take(const Assignment& assignment) {
  write_job_file(assignment);
  awaits_job_ = false;
  const auto& folder = assignment.attempt.folder;
  // If the guard has gone, wait_for() says so.
  send_words(lifeline_.first.number(),
             std::vector<std::string>{
                 folder.log(), folder.usage(),
                 std::to_string(assignment.launch.memory_limit),
                 folder.job_file(), folder.saved(), folder.events()});
}

}  // namespace ablate

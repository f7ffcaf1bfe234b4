#include "harness/scheduler/slurm_commands.h"

#include <fmt/format.h>
#include <unistd.h>

#include <set>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include "harness/system/host.h"
#include "harness/system/process.h"

namespace ablate {
namespace {

std::string ask_slurm(std::vector<std::string> arguments,
                      std::string_view input = {}) {
  // sbatch hands its environment to the controller, so no password may be in
  // it.
  auto environment = environment_without_database();
  // A user's own defaults for squeue could hide our jobs.
  std::erase_if(environment, [](const auto& entry) {
    return entry.first.starts_with("SQUEUE_");
  });
  environment.erase("CUDA_VISIBLE_DEVICES");
  const auto program = arguments.front();
  auto finished = run_to_end(
      {.arguments = std::move(arguments), .environment = environment}, input);
  if (finished.exit.succeeded()) return std::move(finished.output);
  const auto said = first_line(finished.errors);
  throw SlurmError(said.empty()
                       ? program + " ended with " + finished.exit.describe()
                       : said);
}

}  // namespace

std::vector<std::string> SlurmBatch::options_for(const JobForSlurm& job) const {
  constexpr std::int64_t kWarnedFromMinutes = 10;
  const auto& slurm = study.slurm;
  std::vector<std::string> options = {
      "--job-name=ablate-" + study.name,
      "--output=" + boost::replace_all_copy(folder.string(), "%", "%%") +
          "/%j.out",
      "--chdir=" + workspace.string(), "--ntasks=1",
      fmt::format("--cpus-per-task={}", job.cpus),
      // `run` submits it again, and so keeps count of the attempts.
      "--no-requeue"};
  if (!slurm.partition.empty())
    options.push_back("--partition=" + slurm.partition);
  if (!slurm.account.empty()) options.push_back("--account=" + slurm.account);
  if (slurm.minutes > 0)
    options.push_back(fmt::format("--time={}", slurm.minutes));
  if (slurm.minutes >= kWarnedFromMinutes)
    options.emplace_back("--signal=B:TERM@60");
  if (job.memory > 0) {
    // With room for the worker, so that its limit is met before Slurm's.
    options.push_back(fmt::format("--mem={}M", (job.memory >> 20) + 128));
  }
  const auto gpus = slurm.gpus.empty() ? std::to_string(job.gpus) : slurm.gpus;
  if (gpus != "0" && !job.only_cpu) options.push_back("--gres=gpu:" + gpus);
  options.insert(options.end(), slurm.options.begin(), slurm.options.end());
  return options;
}

std::string SlurmBatch::script_for(const JobForSlurm& job) const {
  // A job that Slurm gave no GPU must not see the node's.
  return fmt::format(R"sh(#!/bin/sh
export ABLATE_HOME={} CUDA_VISIBLE_DEVICES="${{CUDA_VISIBLE_DEVICES-}}"
exec {} worker --job {} --lease {} --database-url-file {}
)sh",
                     shell_word(workspace),
                     shell_word(sibling_program("ablate")), job.id,
                     lease_seconds, shell_word(url_file));
}

std::string SlurmBatch::submit(const JobForSlurm& job, bool trial) const {
  auto arguments = options_for(job);
  arguments.insert(arguments.begin(),
                   {"sbatch", trial ? "--test-only" : "--parsable"});
  const auto answer = ask_slurm(std::move(arguments), script_for(job));
  const auto line = last_line(answer);
  return line.substr(0, line.find(';'));
}

bool SlurmState::has_ended() const {
  static const std::set<std::string> ended = {
      "BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
      "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  return ended.contains(name);
}

std::map<std::string, SlurmState> slurm_queue() {
  std::istringstream lines(
      ask_slurm({"squeue", "--noheader", "--all", "--states=all",
                 fmt::format("--user={}", ::getuid()), "--format=%i %T %r"}));
  std::map<std::string, SlurmState> jobs;
  for (std::string id, state, reason;
       lines >> id >> state && std::getline(lines >> std::ws, reason);) {
    jobs[id] = {state, reason};
  }
  return jobs;
}

void slurm_cancel(const std::vector<std::string>& slurm_ids) {
  std::vector<std::string> arguments = {"scancel", "--quiet",
                                        fmt::format("--user={}", ::getuid())};
  arguments.insert(arguments.end(), slurm_ids.begin(), slurm_ids.end());
  ask_slurm(std::move(arguments));
}

std::optional<std::string> another_slurm_node() {
  const auto short_name = [](const std::string& name) {
    return name.substr(0, name.find('.'));
  };
  std::istringstream nodes(
      ask_slurm({"sinfo", "--noheader", "--Node", "--format=%n"}));
  for (std::string node; nodes >> node;) {
    if (short_name(node) != short_name(host_name()) && node != "localhost")
      return node;
  }
  return std::nullopt;
}

}  // namespace ablate

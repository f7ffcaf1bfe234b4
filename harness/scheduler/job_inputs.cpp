#include "harness/scheduler/job_inputs.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstring>

#include "common/files.h"
#include "harness/queue/input_sets.h"
#include "harness/scheduler/saved_state.h"

namespace ablate {
namespace {

bool gives_a_result(const Outcome& outcome) {
  return outcome.state == "succeeded" || outcome.state == "diverged";
}

/// Empty if the tracer was killed.
TraceReport read_trace(const TraceFiles& files) {
  if (!exists(files.report())) return {};
  const auto report = Json::parse(read_file(files.report()), nullptr, false);
  return report.is_discarded() ? TraceReport() : report.get<TraceReport>();
}

std::string ask_for_inputs(const std::string& why, bool lists_inputs) {
  return fmt::format(
      "Ablate cannot see what the command reads, since {}; {}set 'isolate: "
      "false' in the study file",
      why,
      lists_inputs ? "" : "list what decides the result under 'inputs', and ");
}

}  // namespace

std::optional<Snapshot> JobInputs::open(const std::string& snapshot) const {
  return Snapshot::open(queue_.workspace().root(), snapshot);
}

Observations JobInputs::logged() const {
  std::vector<std::filesystem::path> logs;
  logs.reserve(assignment_.predecessors.size() + 1);
  for (const auto& earlier : assignment_.predecessors)
    logs.push_back(TraceFiles{earlier.folder.path}.log());
  logs.push_back(files_.log());
  return read_logs(logs);
}

void JobInputs::discard_stale_predecessors() {
  if (assignment_.predecessors.empty()) return;
  const auto& launch = assignment_.launch;
  auto snapshot = open(launch.snapshot);
  if (!snapshot || differences(*snapshot, logged(), launch.directory).empty())
    return;
  const auto [job, number] = assignment_.attempt.id;
  discard_attempts_before(queue_.database(), job, number);
  discard_saved_state(assignment_.predecessors);
  assignment_.predecessors.clear();
}

/// Looks at the real files, for a command that does not read the snapshot.
std::optional<Difference> JobInputs::change_in_listed_inputs() const {
  const auto& launch = assignment_.launch;
  const auto submitted = open(launch.snapshot);
  ProjectLayout layout;
  layout.directory = layout.root = launch.directory;
  Snapshot now(submitted ? submitted->layout() : layout,
               queue_.workspace().root(), launch.snapshot);
  const auto found = differences(
      now, load_observations(queue_.database(), assignment_.attempt.id.job),
      launch.directory);
  return found.empty() ? std::nullopt : std::optional(found.front());
}

std::optional<std::string> JobInputs::check_before() const {
  constexpr auto kRemedy = " after the study was submitted; give `run` again";
  for (const auto& input : assignment_.inputs) {
    if (!is_unchanged(input)) return input.path + " changed" + kRemedy;
  }
  if (assignment_.launch.isolate) return std::nullopt;
  const auto change = change_in_listed_inputs();
  return change ? std::optional(change->text + kRemedy) : std::nullopt;
}

std::optional<std::string> JobInputs::fault_in(const TraceReport& trace,
                                               const Outcome& outcome) const {
  const auto& launch = assignment_.launch;
  const auto [job, number] = assignment_.attempt.id;
  if (!trace.fault.empty()) return trace.fault;
  if (!trace.unobservable.empty())
    return ask_for_inputs(trace.unobservable, launch.lists_inputs);
  if (trace.start_errno != 0) {
    return fmt::format("cannot start '{}': {}",
                       display(launch.payload["command"][0]),
                       std::strerror(trace.start_errno));
  }
  // As under docker or srun, where a server starts the trainer.
  const bool saw_trainer =
      trace.saw_reporter || (trace.saw_logger && !launch.collect.is_null());
  const bool elsewhere = !saw_trainer && gives_a_result(outcome) &&
                         (outcome.state == "diverged" ||
                          has_reported_results(queue_.database(), job, number));
  if (launch.isolate && !elsewhere) return std::nullopt;
  if (!launch.lists_inputs)
    return ask_for_inputs("its trainer was started by another process", false);
  const auto change = change_in_listed_inputs();
  if (!change) return std::nullopt;
  write_all(Descriptor(files_.log(), O_WRONLY | O_CREAT | O_APPEND).number(),
            spoiling_record("inputs"), files_.log());
  return change->text +
         " while the job ran; give `run` again, or list it under 'shared' if "
         "it does not decide the result";
}

Outcome JobInputs::review(Outcome outcome) const {
  const auto& launch = assignment_.launch;
  if (launch.snapshot.empty() || outcome.free_retry) return outcome;
  const auto trace = read_trace(files_);
  if (auto fault = fault_in(trace, outcome)) {
    outcome.state = "failed";
    outcome.error = std::move(fault);
  }
  const auto warn = [&](const std::string& text) {
    outcome.warning = outcome.warning ? *outcome.warning + "; " + text : text;
  };
  if (!trace.others_output.empty()) {
    warn(fmt::format(
        "it read {}, which another job wrote; have it write to "
        "${{ABLATE_DIR}} or, if that is a cache, list it under `shared`",
        trace.others_output));
  }
  if (!trace.leftover.empty()) {
    warn(
        fmt::format("it read {}, which was already in a folder that it makes "
                    "for itself; if "
                    "a run by hand left it, list the folder under `outputs`",
                    trace.leftover));
  }
  if (launch.lists_inputs || !gives_a_result(outcome)) return outcome;

  const auto observations = logged();
  const auto [job, number] = assignment_.attempt.id;
  const auto latest =
      store_observations(queue_.database(), job, number, observations);
  if (latest == launch.snapshot) return outcome;
  auto snapshot = open(latest);
  if (!snapshot) return outcome;
  const auto changes = differences(*snapshot, observations, launch.directory);
  if (changes.empty()) return outcome;
  outcome.state = "interrupted";
  outcome.error = "the study was submitted again, and " + changes[0].text;
  outcome.free_retry = true;
  return outcome;
}

}  // namespace ablate

#include "harness/cli/status.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "harness/cli/commands.h"
#include "harness/cli/on_end.h"
#include "harness/data/fetch.h"
#include "harness/database/session.h"
#include "harness/queue/designs.h"
#include "harness/queue/imported.h"
#include "harness/queue/pruning.h"
#include "harness/scheduler/gpu_fit.h"
#include "harness/scheduler/progress.h"
#include "harness/scheduler/reaper.h"
#include "harness/system/console.h"
#include "harness/system/host.h"
#include "schema/states.h"

namespace ablate {
namespace {

void print_study(Database& database, const StudyName& study) {
  const auto states = run_states(database, study.id);
  fmt::print("{}: {}\n", printable(study.name), describe_states(states));
  auto lines = problem_lines(database, study);
  if (states.contains("queued") || states.contains("running")) {
    const auto progress = progress_lines(progress_of(database, study.id));
    const auto misfits = placement_problems(database, study.id);
    lines.insert(lines.begin(), progress.begin(), progress.end());
    lines.insert(lines.end(), misfits.begin(), misfits.end());
    if (const auto waiting = count_takers(database, study.id);
        waiting.in_slurm > 0) {
      lines.push_back(
          fmt::format("{} in Slurm", count_of(waiting.in_slurm, "job")));
    } else if (waiting.workers == 0) {
      lines.push_back(fmt::format(
          "no worker is running; start one with `{} worker`", invocation()));
      if (const auto shortage = gpu_shortage(database, study.id))
        lines.push_back(*shortage);
    }
  }
  if (const auto spent = time_spent(database, study.id))
    lines.insert(lines.begin(), *spent);
  for (auto& obstacle : pruning_obstacles(database, study.id))
    lines.push_back(std::move(obstacle));
  if (const auto error = hook_error(database, study.id))
    lines.push_back(*error);
  for (const auto& line : lines) fmt::print("  {}\n", printable(line));
}

}  // namespace

int exit_status_for(const std::map<std::string, std::int64_t>& run_states) {
  return std::ranges::any_of(run_states | std::views::keys, is_unresolved) ? 1
                                                                           : 0;
}

std::string describe_states(
    const std::map<std::string, std::int64_t>& run_states) {
  std::vector<std::string> parts;
  for (const char* state : kStates) {
    if (run_states.contains(state))
      parts.push_back(fmt::format("{} {}", run_states.at(state), state));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::vector<std::string> problem_lines(Database& database,
                                       const StudyName& study) {
  constexpr size_t kMostCauses = 10;
  const auto problems = problems_of(database, study.id);
  const char* details = is_imported(database, study.name) ? "show" : "logs";
  std::vector<std::string> lines;
  for (const auto& problem : problems | std::views::take(kMostCauses)) {
    lines.push_back(fmt::format("{} {}: {}", count_of(problem.count, "run"),
                                problem.state,
                                with_fetch_advice(problem.cause)));
    if (is_failure(problem.state)) {
      lines.back() += fmt::format(" (see `{} {} {}`)", invocation(), details,
                                  problem.first_run);
    }
  }
  if (problems.size() > kMostCauses) {
    lines.push_back(
        fmt::format("and {} more causes, in the column `error` of ablate.runs",
                    problems.size() - kMostCauses));
  }
  return lines;
}

Action define_status(CLI::App& command) {
  const auto* name = command.add_option("study", "Only this study");
  return [=] {
    Session session;
    auto& database = session.database();
    Queue queue(database, session.workspace());
    reap_dead_workers(queue, session.workspace(), true);
    run_end_hooks(session, {});
    const auto studies =
        name->empty()
            ? all_studies(database)
            : std::vector{find_study(database, name->as<std::string>())};
    if (studies.empty()) {
      say(fmt::format("{} has no studies yet. Start one with `{} run FILE`.",
                      session.workspace().root().string(), invocation()));
    }
    for (const auto& study : studies) print_study(database, study);
    return 0;
  };
}

}  // namespace ablate

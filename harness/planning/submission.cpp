#include "harness/planning/submission.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "common/digest.h"
#include "common/errors.h"
#include "harness/planning/command_plan.h"
#include "harness/planning/git.h"
#include "harness/planning/idle_axes.h"
#include "harness/planning/runner_plan.h"
#include "harness/study/variables.h"

namespace ablate {
namespace {

/// Notes are stored and shown to others, so their paths start where the study
/// file's do.
void shorten_paths(const Study& study, std::string& note) {
  const std::pair<std::string, std::string_view> folders[] = {
      {study.folder(), ""},
      {variable_value("ABLATE_DATA").value_or(""), "${ABLATE_DATA}/"}};
  for (const auto& [folder, shown] : folders) {
    if (folder.size() < 2) continue;
    const std::string start = std::filesystem::path(folder) / "";
    for (size_t at = note.find(start); at != std::string::npos;
         at = note.find(start, at + 1)) {
      if (at == 0 ||
          std::string_view(" '(").find(note[at - 1]) != std::string_view::npos)
        note.replace(at, start.size(), shown);
    }
  }
}

void check_metric(const Study& study,
                  const std::vector<std::string>& reported) {
  if (reported.empty() ||
      std::ranges::find(reported, study.metric) != reported.end())
    return;
  study.document.find("metric")->place.fail(
      fmt::format("the {} runner does not report '{}'; {}", study.runner,
                  study.metric, suggest(study.metric, reported)));
}

/// A study stops early if its first jobs all fail alike, so those should not
/// all share one bad level. Stepping by the golden ratio spreads them out.
std::vector<size_t> spread_order(size_t cells) {
  constexpr size_t kKeptInOrder = 8;
  size_t stride = cells <= kKeptInOrder ? 1 : cells * 618 / 1000;
  while (std::gcd(stride, cells) != 1) ++stride;
  std::vector<size_t> order(cells);
  for (size_t i = 0; i < cells; ++i) order[i] = i * stride % cells;
  return order;
}

}  // namespace

Launch Submission::launch() const {
  Launch launch;
  launch.runner = study.runner;
  launch.directory = study.folder();
  launch.timeout = study.timeout;
  launch.memory_limit = study.resources.memory;
  launch.facts = facts;
  launch.lists_inputs = study.inputs.has_value();
  launch.isolate = study.isolate;
  launch.collect = study.collect;
  return launch;
}

std::vector<size_t> Submission::start_order() const {
  std::unordered_map<std::string_view, size_t> waiting;
  for (size_t i = 0; i < plan.jobs.size(); ++i) waiting[plan.jobs[i].key] = i;
  std::vector<size_t> order;
  const auto add = [&](const PlannedRun& run) {
    for (const auto& key : run.jobs) {
      if (const auto job = waiting.extract(key)) order.push_back(job.mapped());
    }
  };
  if (study.replication.has_own_seeds()) {
    std::ranges::for_each(plan.runs, add);
    return order;
  }
  const auto cells = spread_order(grid.cells.size());
  for (size_t seed = 0; seed < study.seeds.size(); ++seed) {
    for (const size_t cell : cells)
      add(plan.runs[(cell * study.seeds.size()) + seed]);
  }
  return order;
}

Submission plan_study(Study loaded, const EarlierRuns& earlier, bool preview) {
  Submission submission;
  const Study& study = submission.study = std::move(loaded);
  const Grid& grid = submission.grid = expand_grid(study);
  submission.facts = git_state(study.folder());
  const bool own_seeds = study.replication.has_own_seeds();
  if (own_seeds) submission.survey = survey_grid(study, grid, preview);
  const auto runs =
      own_seeds ? choose_runs(study, grid, submission.survey.space, earlier)
                : design::every_cell_with(study.seeds, grid.cells.size());
  std::string levels;
  for (const auto& [cell, seed] : runs) {
    if (submission.runs.empty() || submission.runs.back().cell != cell)
      levels = to_text(levels_of(study, grid.cells[cell]));
    submission.runs.push_back(
        {cell, seed, sha256(fmt::format("{} {}", levels, seed))});
  }
  if (submission.study.runner == kCommandRunner) {
    plan_commands(submission);
  } else {
    submission.plan = ask_runner(study, grid, runs, preview);
  }
  if (const auto note = note_on_missing_levels(study, grid, runs))
    submission.plan.notes.push_back(*note);
  if (!own_seeds && (preview || study.runner != kCommandRunner))
    submission.survey = survey_from_plan(study, grid, submission.plan);
  // Without its model, a job's key lacks the settings that depend on that.
  if (submission.plan.unchecked.empty()) {
    for (auto& note : check_idle_axes(study, submission.survey))
      submission.plan.notes.push_back(std::move(note));
  }
  for (std::string& note : submission.plan.notes) shorten_paths(study, note);
  if (preview && own_seeds)
    submission.survey.match_times(submission.plan, runs);
  check_metric(submission.study, submission.plan.metrics);
  return submission;
}

}  // namespace ablate

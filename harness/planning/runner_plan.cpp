#include "harness/planning/runner_plan.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <numeric>

#include "harness/system/process.h"
#include "harness/system/runner_program.h"

namespace ablate {
namespace {

void add_settings(const Study& study, const std::vector<const Cell*>& cells,
                  PlanRequest& request) {
  std::set<std::string> varied;
  for (const auto& axis : study.axes) {
    if (axis.levels.size() == 1 && axis.when.empty()) continue;
    for (const auto& level : axis.levels) {
      for (const auto& entry : level.settings.children)
        varied.insert(entry.key);
    }
  }
  for (const auto* cell : cells) {
    auto& own = request.cells.emplace_back(Json::object());
    for (const auto& [name, value] : settings_of(study, *cell).entries()) {
      auto& given = varied.contains(std::string(name)) ? own : request.shared;
      if (!given.contains(name)) given[name] = canonical(value.to_json());
    }
  }
}

/// So that a preview describes the device that `resources.gpus` chooses.
/// Returns the cells that had `device: auto`.
std::set<size_t> settle_devices(int gpus, PlanRequest& request) {
  const auto shared = request.shared.value("device", Json("auto"));
  std::set<size_t> settled;
  for (size_t i = 0; i < request.cells.size(); ++i) {
    if (request.cells[i].value("device", shared) != "auto") continue;
    request.cells[i]["device"] = gpus > 0 ? "cuda" : "cpu";
    settled.insert(i);
  }
  return settled;
}

/// The runs' settings are compared with stored ones, which say `auto`.
void restore_devices(const std::set<size_t>& settled,
                     const PlanRequest& request, Plan& plan) {
  if (settled.empty()) return;
  plan.parts.push_back(Json::object({{"device", "auto"}}));
  for (size_t i = 0; i < request.runs.size(); ++i) {
    if (settled.contains(request.runs[i].cell))
      plan.runs.at(i).parts.push_back(plan.parts.size() - 1);
  }
}

Json answer_to(const PlanRequest& request) {
  const auto finished =
      run_to_end({.arguments = {runner_program(), "plan"},
                  .environment = environment_without_database(),
                  .errors = STDERR_FILENO,
                  .signal_when_orphaned = SIGTERM},
                 to_text(request));
  if (!finished.exit.succeeded()) {
    throw std::runtime_error("the runner could not plan the study: " +
                             finished.exit.describe());
  }
  return Json::parse(finished.output);
}

}  // namespace

Plan ask_runner(const Study& study, const Grid& grid,
                const std::vector<design::Run>& runs, bool preview) {
  // The runner takes them cell by cell, and is told only of cells that run.
  std::vector<size_t> order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](size_t run) { return runs[run].cell; });
  PlanRequest request{.runner = study.runner,
                      .directory = study.folder().string(),
                      .preview = preview};
  std::vector<const Cell*> cells;
  for (const size_t run : order) {
    const Cell* cell = &grid.cells[runs[run].cell];
    if (cells.empty() || cells.back() != cell) cells.push_back(cell);
    request.runs.push_back({cells.size() - 1, runs[run].seed});
  }
  add_settings(study, cells, request);
  std::set<size_t> settled;
  if (preview && study.resources.gpus)
    settled = settle_devices(*study.resources.gpus, request);

  const Json answer = answer_to(request);
  if (answer.contains("refusal")) {
    const auto refusal = answer["refusal"].get<PlanRefusal>();
    place_of_setting(study, *cells.at(refusal.cell), refusal.setting)
        .fail(refusal.message);
  }
  auto plan = answer.at("plan").get<Plan>();
  restore_devices(settled, request, plan);
  std::vector<PlannedRun> planned(runs.size());
  for (size_t i = 0; i < order.size(); ++i)
    planned[order[i]] = std::move(plan.runs.at(i));
  plan.runs = std::move(planned);
  return plan;
}

}  // namespace ablate

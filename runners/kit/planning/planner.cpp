#include "runners/kit/planning/planner.h"

#include <fmt/format.h>

#include "runners/kit/planning/data_settings.h"
#include "runners/kit/planning/job_planner.h"

namespace ablate {
namespace {

/// Turns the settings that a study gives into cells.
class CellResolver {
 public:
  CellResolver(Runner& runner, Planner& planner, Preview& preview)
      : runner_(runner),
        planner_(planner),
        preview_(preview),
        tables_(runner) {}

  /// Also returns the place in Plan::parts of the settings of its data.
  std::pair<Cell, size_t> resolve(Json given) {
    refuse_unknown_settings(given, tables_.all());
    const auto described = tables_.take_data(given);
    Cell cell;
    auto& settings = cell.settings = resolve_settings(given, tables_.general());
    resolve_tuning_settings(given, settings);
    if (settings.value("holdout", Json()).is_string())
      settings["holdout"] = Json::array({settings["holdout"]});
    auto& data = data_for(described, settings);
    for (auto& task : data.run->tasks()) cell.tasks.push_back(&task);
    runner_.resolve(cell, planner_);
    return {std::move(cell), data.part};
  }

 private:
  struct Data {
    std::unique_ptr<RunData> run;
    size_t part = 0;
  };

  Data& data_for(const Json& described, const Json& settings) {
    const auto reading = settings_named(settings, runner_.info().reading);
    const auto holdout = settings.value("holdout", Json::array());
    const bool keep = settings.at("overlap") == "keep";
    return remembered(
        data_, Json::array({described, reading, holdout, keep}), [&] {
          auto resolved = tables_.resolve_data(described);
          auto& plan = planner_.plan();
          Data data{.part = plan.add_part(resolved)};
          resolved.update(reading);
          data.run =
              std::make_unique<RunData>(runner_, resolved, holdout, keep,
                                        planner_.request().directory, plan);
          for (auto& task : data.run->tasks()) {
            // A fault that all of a task's files share is shown in the first.
            if (settings.at("adapter") != kUntuned) task.split("train");
            preview_.add_task(task, runner_.inspect(task, plan));
          }
          return data;
        });
  }

  Runner& runner_;
  Planner& planner_;
  Preview& preview_;
  RunnerSettings tables_;
  std::map<Json, Data> data_;
};

}  // namespace

bool Cell::is_trained() const {
  return !baseline && settings.at("adapter") != kUntuned;
}

void Runner::resolve(Cell& cell, Planner& planner) {
  cell.model = planner.find_model(cell.settings, info().model);
  if (!cell.model.found) return;
  const auto& shape = cell.model.found->architecture;
  planner.cap_length(cell.settings, shape.positions);
  derive_attention_dropout(shape, cell.settings);
}

std::variant<Plan, PlanRefusal> plan_study(Runner& runner,
                                           const PlanRequest& request) {
  Planner planner(request);
  Preview preview(runner.info());
  CellResolver cells(runner, planner, preview);
  JobPlanner jobs(runner, planner, preview);
  auto& place = planner.cell_;
  try {
    auto run = request.runs.begin();
    for (; place < request.cells.size(); ++place) {
      auto given = request.shared;
      given.update(request.cells[place]);
      std::vector<std::int64_t> seeds;
      for (; run != request.runs.end() && run->cell == place; ++run)
        seeds.push_back(run->seed);
      const auto [cell, data_part] = cells.resolve(std::move(given));
      jobs.add_runs(cell, data_part, seeds);
    }
    // Last, so that no mistake in the study waits for a large download.
    for (const auto& [model, first] : planner.needed_) {
      place = first.first;
      if (!request.preview) planner.models_.fetch_weights(*model, first.second);
    }
  } catch (const SettingError& error) {
    return PlanRefusal{place, error.path(), error.what()};
  }
  auto plan = std::move(planner.plan_).finish(runner.metrics());
  if (request.preview) {
    plan.sections = preview.sections(plan.jobs);
    std::ranges::move(runner.sections(), std::back_inserter(plan.sections));
    plan.hardware = "one core of this machine";
    plan.unchecked = planner.models_.unreachable();
  }
  return plan;
}

NamedModel Planner::find_model(const Json& settings, const ModelRole& role) {
  const std::string name = settings.at(role.setting);
  const std::string revision = settings.at(role.revision);
  const auto* found =
      models_.find(name, revision, role.setting, role.needs_chat, role.kinds);
  if (found == nullptr) return {nullptr, Json::array({name, revision})};
  if (!role.kinds.contains(found->architecture.kind)) {
    throw SettingError(
        {role.setting},
        fmt::format(
            "{} is the wrong kind of {} for the {} runner, which needs {}",
            name, role.setting, request_.runner, role.example));
  }
  if (role.needs_weights) needed_.try_emplace(found, cell_, role.setting);
  return {found, found->identity};
}

void Planner::cap_length(Json& settings, std::int64_t most) {
  if (settings.at("max_length") <= most) return;
  settings["max_length"] = most;
  plan_.add_note(
      fmt::format("max_length is lowered to {} for {}, the most it reads.",
                  most, display(settings["model"])));
}

}  // namespace ablate

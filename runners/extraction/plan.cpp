#include <fmt/format.h>

#include "runners/extraction/estimates.h"
#include "runners/extraction/extraction.h"
#include "runners/extraction/preview.h"

namespace ablate {
namespace {

using Materials = std::vector<const Material*>;

/// A cell, with its defaults filled in.
struct Setup {
  Json settings;  // All but `tasks`.
  RunData* data;
  const PlannedModel* model;  // Null if a preview cannot reach it.

  bool trained() const { return settings.at("adapter") != kUntuned; }
};

/// The rule that an evaluation follows, spelled so that equal ones are equal.
std::string choice_for(const Setup& setup, const Task& task) {
  if (!setup.trained()) return "last";
  const std::string choose = setup.settings.at("choose");
  if (task.scored_splits().size() == 1) {
    if (choose == "auto" || choose == "last") return "last";
    throw SettingError(
        {"choose"},
        fmt::format("choosing by {} needs a validation split, and the task {} "
                    "has none; give it one, or set choose to last",
                    choose, task.name()));
  }
  if (setup.settings.at("epochs") == 1) return "last";
  return choose == "auto" ? "f1" : choose;
}

class ExtractionPlanner {
 public:
  explicit ExtractionPlanner(const PlanRequest& request)
      : request_(request), models_(request.directory, plan_, request.preview) {}

  void add_cell(size_t cell) {
    const auto setup = resolve(request_.cells[cell]);
    if (setup.model) first_cells_.try_emplace(setup.model, cell);
    const auto& tasks = setup.data->tasks();
    std::vector<const Job*> trainings;  // For each task.
    std::vector<const Job*> evaluations;
    for (const auto& task : tasks) {
      if (setup.trained() && setup.settings.at("training") == "separate") {
        trainings.push_back(&training(setup, {&task, 1}));
      } else if (setup.trained()) {
        trainings.push_back(trainings.empty() ? &training(setup, tasks)
                                              : trainings.front());
      }
      evaluations.push_back(&evaluation(setup, task));
    }
    if (request_.preview) {
      preview_.add_cell(setup.settings, *setup.data, setup.model);
    }

    const auto run = plan_.cell(setup.settings, {setup.data->settings_part()});
    for (const auto seed : request_.seeds) {
      plan_.start_run(run);
      for (size_t i = 0; i < tasks.size(); ++i) {
        std::vector<std::string> needs;
        if (setup.trained()) needs = {plan_.add_job(*trainings[i], seed)};
        plan_.add_job(*evaluations[i], std::nullopt, needs);
      }
    }
  }

  /// Last, so that no mistake in the study waits for a large download.
  /// `cell` follows the model that is being fetched.
  void fetch_weights(size_t& cell) {
    for (const auto& [model, first] : first_cells_) {
      cell = first;
      models_.fetch_weights(*model);
    }
  }

  Plan finish() && {
    auto plan = std::move(plan_).finish({"f1", "precision", "recall"});
    if (request_.preview) {
      double work = 0;
      for (const auto& job : plan.jobs) work += job.work;
      plan.sections = preview_.sections(work);
      plan.hardware = "one core of this machine";
      plan.unchecked = models_.unreachable();
    }
    return plan;
  }

 private:
  Setup resolve(const Json& cell) {
    auto given = request_.shared;
    given.update(cell);
    auto settings = resolve_settings(given, extraction_settings());
    derive_fine_tuning_defaults(settings);
    if (settings.value("holdout", Json()).is_string()) {
      settings["holdout"] = Json::array({settings["holdout"]});
    }
    const Json source{{"tasks", std::move(settings["tasks"])},
                      {"holdout", settings.value("holdout", Json::array())},
                      {"overlap", settings["overlap"]}};
    settings.erase("tasks");
    auto& data = data_.try_emplace(source, source, request_.directory, plan_)
                     .first->second;

    const auto* model = models_.find(settings);
    if (model && settings["max_length"] > model->architecture.positions) {
      settings["max_length"] = model->architecture.positions;
      plan_.add_note(fmt::format(
          "max_length is lowered to {} for {}, the most it reads.",
          model->architecture.positions, display(settings["model"])));
    }
    return {std::move(settings), &data, model};
  }

  /// A job is told only the settings in its key, so no other can affect it.
  Json identity_of(const char* kind, int recipe, const Setup& setup,
                   Json own_settings) const {
    const auto& settings = setup.settings;
    return {{"runner", "extraction"},
            {"kind", kind},
            {"recipe", recipe},
            {"settings", std::move(own_settings)},
            {"model", setup.model ? setup.model->identity
                                  : Json::array({settings.at("model"),
                                                 settings.at("revision")})}};
  }

  Job describe(const Json& identity, const Setup& setup,
               const Materials& materials, const Cost& cost) const {
    Job job{.kind = identity.at("kind"),
            .payload = {{"directory", request_.directory}},
            .precision = setup.settings.at("precision"),
            .device = setup.settings.at("device"),
            .memory = cost.memory,
            .disk = cost.disk,
            .work = cost.work,
            .seconds = request_.preview && setup.model ? seconds_for(cost) : 0};
    for (const char* key : {"runner", "kind", "recipe", "settings"}) {
      job.payload[key] = identity.at(key);
    }
    job.payload.update(execution_settings(setup.settings));
    if (setup.data->tasks().size() > 1) {
      const auto* task = materials.front()->task;
      job.subject = task == materials.back()->task ? task->name() : "all";
    }
    std::set<size_t> inputs;
    std::set<size_t> parts;
    if (setup.model) {
      job.payload["model"] = setup.model->folder;
      inputs.insert(setup.model->inputs.begin(), setup.model->inputs.end());
    }
    for (const auto* material : materials) {
      inputs.insert(material->data->inputs.begin(),
                    material->data->inputs.end());
      parts.insert(material->part);
    }
    job.inputs.assign(inputs.begin(), inputs.end());
    job.parts.assign(parts.begin(), parts.end());
    return job;
  }

  const Job& training(const Setup& setup, std::span<const Task> tasks) {
    const auto& settings = setup.settings;
    const std::string format = settings.at("format");
    const std::vector<std::string> targets = settings.at("targets");
    auto identity = identity_of(
        "train", kExtractionTrainingRecipe, setup,
        canonical_training_settings(
            settings, extraction_settings(),
            setup.model ? modules_for(setup.model->architecture, targets)
                        : targets));
    Materials materials;
    std::multiset<std::string> digests;
    for (const auto& task : tasks) {
      materials.push_back(&setup.data->material(task, "train", format));
      digests.insert(materials.back()->digest);
    }
    identity["data"] = digests;
    return plan_.pattern(identity, [&] {
      auto job = describe(
          identity, setup, materials,
          setup.model ? estimates_.training(
                            *setup.model, identity["settings"], materials,
                            settings.at("gradient_checkpointing"))
                      : Cost{});
      job.payload["prompting"] = training_prompting(format);
      return job;
    });
  }

  const Job& evaluation(const Setup& setup, const Task& task) {
    const auto& settings = setup.settings;
    const std::string format = settings.at("format");
    auto identity = identity_of(
        "evaluate", kExtractionEvaluationRecipe, setup,
        settings_deciding(kEvaluation, settings, extraction_settings()));
    identity["settings"]["choose"] = choice_for(setup, task);
    // The task's name is in its results, and so in its key.
    identity["task"] = task.name();
    const size_t epochs =
        setup.trained() ? settings.at("epochs").get<size_t>() : 0;
    identity["epochs"] = epochs;
    Materials materials;
    for (const auto& split : task.scored_splits()) {
      materials.push_back(&setup.data->material(task, split, format));
      identity["data"][split] = materials.back()->digest;
    }
    return plan_.pattern(identity, [&] {
      auto job = describe(
          identity, setup, materials,
          setup.model
              ? estimates_.evaluation(*setup.model, identity["settings"],
                                      materials, epochs, settings.at("adapter"))
              : Cost{});
      job.scored = true;
      job.payload["prompting"] = materials.front()->prompting;
      return job;
    });
  }

  const PlanRequest& request_;
  PlanBuilder plan_;
  ModelCatalogue models_;
  std::map<const PlannedModel*, size_t> first_cells_;
  std::map<Json, RunData> data_;
  Estimates estimates_;
  Preview preview_;
};

}  // namespace

std::variant<Plan, PlanRefusal> plan_extraction(const PlanRequest& request) {
  ExtractionPlanner planner(request);
  size_t cell = 0;
  try {
    for (; cell < request.cells.size(); ++cell) planner.add_cell(cell);
    if (!request.preview) planner.fetch_weights(cell);
  } catch (const SettingError& error) {
    return PlanRefusal{cell, error.path(), error.what()};
  }
  return std::move(planner).finish();
}

}  // namespace ablate

#include <fmt/format.h>

#include "runners/extraction/extraction.h"
#include "runners/extraction/prompts.h"
#include "runners/extraction/survey.h"

namespace ablate {
namespace {

template <typename Map, typename Make>
const auto& remembered(Map& memory, const typename Map::key_type& key,
                       const Make& make) {
  const auto found = memory.find(key);
  return (found != memory.end() ? found : memory.emplace(key, make()).first)
      ->second;
}

class ExtractionPlanner {
 public:
  explicit ExtractionPlanner(std::string directory)
      : directory_(std::move(directory)), models_(directory_, plan_) {}

  /// All that can be checked before a large download.
  Json resolve(const Json& given) {
    auto settings = resolve_settings(given, extraction_settings());
    derive_fine_tuning_defaults(settings);
    if (settings["tasks"].empty()) {
      throw SettingError({"tasks"}, "tasks must describe at least one task");
    }
    for (auto [name, task] : settings["tasks"].items()) {
      task = resolve_task(name, task);
    }
    for (const auto& task : tasks_in(settings)) {
      if (settings["adapter"] != kUntuned) training_data(task, settings);
      evaluation_data(task);
    }
    models_.check(settings);
    return settings;
  }

  void add_run(Json settings, std::int64_t seed) {
    const auto& model = models_.fetch(settings);
    if (const auto most = model.architecture.positions;
        settings["max_length"] > most) {
      settings["max_length"] = most;
      plan_.add_note(
          fmt::format("max_length is lowered to {} for {}, the most it reads.",
                      most, display(settings["model"])));
    }
    plan_.start_run(settings);
    const auto tasks = tasks_in(settings);
    const bool trained = settings["adapter"] != kUntuned;
    const bool joint = settings["training"] == "joint";
    std::vector<std::string> needs;
    if (trained && joint) needs = {add_training(settings, model, tasks, seed)};
    for (const auto& task : tasks) {
      if (trained && !joint) {
        needs = {add_training(settings, model, {task}, seed)};
      }
      add_evaluation(settings, model, task, needs);
    }
  }

  Plan finish() && {
    return std::move(plan_).finish({"f1", "precision", "recall"});
  }

 private:
  std::vector<Task> tasks_in(const Json& settings) const {
    std::vector<Task> tasks;
    for (const auto& [name, task] : settings.at("tasks").items()) {
      tasks.emplace_back(name, task, directory_);
    }
    return tasks;
  }

  const Survey& training_data(const Task& task, const Json& settings) {
    const std::string format = settings.at("format");
    return remembered(training_surveys_, {format, task.settings()},
                      [&] { return survey_training(task, format, plan_); });
  }

  const Survey& evaluation_data(const Task& task) {
    return remembered(evaluation_surveys_, {task.name(), task.settings()},
                      [&] { return survey_evaluation(task, plan_); });
  }

  /// Also refuses a length that leaves no room for text. In training, which
  /// has no `max_new_tokens`, that goes by the longest answer.
  const Extent& extent_of(const Survey& survey, const PlannedModel& model,
                          const Json& job_settings) {
    const size_t max_length = job_settings.at("max_length");
    const size_t new_tokens = job_settings.value("max_new_tokens", 0);
    return remembered(extents_, {&survey, &model, max_length, new_tokens}, [&] {
      const auto& [question, answer] = survey.longest_exchange;
      try {
        make_prompt(
            model.chat, "", question, max_length,
            new_tokens > 0 ? new_tokens : model.chat.answer(answer).size());
      } catch (const InputError& error) {
        throw SettingError(
            {"max_length"},
            fmt::format("{}; raise max_length{}", error.what(),
                        new_tokens > 0 ? " or lower max_new_tokens" : ""));
      }
      return measure(survey, model.chat, max_length);
    });
  }

  /// A job is told only the settings in its key, so no other can affect it.
  void describe(Job& job, const Json& identity, const PlannedModel& model) {
    job.payload = {{"runner", "extraction"},
                   {"kind", job.kind},
                   {"recipe", identity.at("recipe")},
                   {"settings", identity.at("settings")},
                   {"model", model.folder},
                   {"directory", directory_}};
    job.precision = identity.at("settings").at("precision");
    job.device = identity.at("settings").value("device", "auto");
    job.inputs = model.inputs;
  }

  static void add_task(Job& job, const Task& task, const Survey& survey) {
    job.payload["tasks"][task.name()] = task.settings();
    for (const size_t input : survey.inputs) {
      if (std::ranges::count(job.inputs, input) == 0)
        job.inputs.push_back(input);
    }
  }

  std::string add_training(const Json& settings, const PlannedModel& model,
                           const std::vector<Task>& tasks, std::int64_t seed) {
    const auto own = canonical_training_settings(
        settings, extraction_settings(),
        modules_for(model.architecture, settings.at("targets")));
    std::multiset<std::string> data;
    for (const auto& task : tasks) {
      data.insert(training_data(task, settings).digest);
    }
    const Json identity{{"runner", "extraction"},
                        {"recipe", kExtractionTrainingRecipe},
                        {"model", model.identity},
                        {"settings", own},
                        {"data", data},
                        {"seed", seed}};
    return plan_.add_job({.kind = "train"}, identity, [&](Job& job) {
      describe(job, identity, model);
      job.payload["seed"] = seed;
      job.payload["format"] = settings.at("format");
      job.payload.update(execution_settings(settings));
      job.work = 0;
      for (const auto& task : tasks) {
        const auto& survey = training_data(task, settings);
        add_task(job, task, survey);
        const auto& extent = extent_of(survey, model, own);
        const auto cost = training_cost(
            model, precision_type(job.precision), adapter_options_in(own),
            extent.batch_of(own.at("micro_batch")), extent.total,
            settings.at("gradient_checkpointing"));
        job.memory = std::max(job.memory, cost.memory);
        job.work += cost.work * own.at("epochs").get<double>();
      }
    });
  }

  void add_evaluation(const Json& settings, const PlannedModel& model,
                      const Task& task, const std::vector<std::string>& needs) {
    const auto own =
        settings_deciding(kEvaluation, settings, extraction_settings());
    const auto& survey = evaluation_data(task);
    // The task's name is in its results, and so in its key.
    const Json identity{
        {"runner", "extraction"},  {"recipe", kExtractionEvaluationRecipe},
        {"model", model.identity}, {"settings", own},
        {"data", survey.digest},   {"task", task.name()}};
    const Job outline{.kind = "evaluate", .needs = needs, .scored = true};
    plan_.add_job(outline, identity, [&](Job& job) {
      describe(job, identity, model);
      job.payload.update(execution_settings(settings));
      add_task(job, task, survey);
      auto extent = extent_of(survey, model, own);
      if (needs.empty()) {
        // An untuned model seldom stops early.
        extent.total.written = own.at("max_new_tokens").get<double>() *
                               static_cast<double>(survey.documents);
      }
      const auto cost = generation_cost(
          model, precision_type(job.precision), !needs.empty(),
          extent.batch_of(own.at("generation_batch")), extent.total);
      job.memory = cost.memory;
      job.work = cost.work;
    });
  }

  std::string directory_;
  PlanBuilder plan_;
  ModelCatalogue models_;
  std::map<std::pair<std::string, Json>, Survey> training_surveys_;
  std::map<std::pair<std::string, Json>, Survey> evaluation_surveys_;
  std::map<std::tuple<const Survey*, const PlannedModel*, size_t, size_t>,
           Extent>
      extents_;
};

}  // namespace

const SettingTable& extraction_settings() {
  static const auto table = [] {
    auto all = fine_tuning_settings();
    const SettingTable own{
        {"tasks", nullptr, map_of(any_map()),
         "a name for each task, with its files, fields and question"},
        {"format", "plain", one_of(format_names()),
         "what is asked about a training document"},
        {"training", "separate", one_of({"separate", "joint"}),
         "an adapter for each task, or one for all"},
        {"max_length", 2048, whole_number(1, 1 << 20),
         "the most tokens in a prompt and its answer", kBoth},
        {"max_new_tokens", 256, whole_number(1, 1 << 16),
         "the most tokens in a generated answer", kEvaluation},
        {"generation_batch", 16, whole_number(1, 1024),
         "answers generated at once", kEvaluation},
    };
    all.insert(all.end(), own.begin(), own.end());
    return all;
  }();
  return table;
}

std::variant<Plan, PlanRefusal> plan_extraction(const PlanRequest& request) {
  ExtractionPlanner planner(request.directory);
  size_t cell = 0;
  try {
    std::vector<Json> resolved;
    for (cell = 0; cell < request.cells.size(); ++cell) {
      auto given = request.shared;
      given.update(request.cells[cell]);
      resolved.push_back(planner.resolve(given));
    }
    for (cell = 0; cell < request.cells.size(); ++cell) {
      for (const auto seed : request.seeds)
        planner.add_run(resolved[cell], seed);
    }
  } catch (const SettingError& error) {
    return PlanRefusal{cell, error.path(), error.what()};
  }
  return std::move(planner).finish();
}

}  // namespace ablate

#include "runners/kit/planning/job_planner.h"

#include <fmt/format.h>

namespace ablate {

void JobDraft::adapt_both_halves(const std::vector<std::string>& targets) {
  if (!shape || !settings().contains("modules")) return;
  std::set<std::string> modules;
  for (const auto& half : {shape, encoder_shape}) {
    if (!half) continue;
    const auto own = modules_for(*half, targets);
    modules.insert(own.begin(), own.end());
  }
  settings()["modules"] = modules;
}

void JobPlanner::add_runs(const Cell& cell, size_t data_part,
                          const std::vector<std::int64_t>& seeds) {
  const bool joint = cell.settings.at("training") == "joint";
  std::vector<std::vector<const Job*>> stages;  // For each task.
  std::vector<const Job*> evaluations;
  for (auto* const& task : cell.tasks) {
    stages.push_back(
        joint && !stages.empty()
            ? stages.front()
            : trainings(cell, joint ? Tasks(cell.tasks) : Tasks(&task, 1)));
    evaluations.push_back(&evaluation(cell, *task));
  }
  const auto run = plan_.cell(cell.settings, {data_part});
  for (const auto seed : seeds) {
    plan_.start_run(run);
    for (size_t i = 0; i < evaluations.size(); ++i) {
      std::vector<std::string> needs;
      for (const auto* stage : stages[i])
        needs = {plan_.add_job(*stage, seed, needs)};
      plan_.add_job(*evaluations[i],
                    cell.few_shot ? std::optional(seed) : std::nullopt, needs);
    }
  }
}

std::vector<const Job*> JobPlanner::trainings(const Cell& cell, Tasks tasks) {
  std::vector<const Job*> stages;
  if (!cell.is_trained()) return stages;
  if (cell.pretrains) stages.push_back(&training(cell, tasks, "pretrain"));
  stages.push_back(&training(cell, tasks, "train"));
  return stages;
}

/// A validation score, or "last".
std::string JobPlanner::rule_of_choice(const Cell& cell, Tasks tasks) const {
  const std::string choose = cell.settings.at("choose");
  if (!cell.is_trained() || choose == "last") return "last";
  const auto validates = [](const TaskData* data) {
    return data->task().has_validation();
  };
  if (std::ranges::any_of(tasks, validates))
    return choose == "auto" ? info_.choices.at(0) : choose;
  if (choose == "auto") return "last";
  throw SettingError(
      {"choose"},
      fmt::format("choosing by {} needs a validation split, and the task {} "
                  "has none; give it one, or set choose to last",
                  choose, tasks.front()->task().title()));
}

const Job& JobPlanner::training(const Cell& cell, Tasks tasks,
                                const std::string& kind) {
  auto draft = draft_of(cell, kind);
  auto& settings = draft.settings();
  if (settings.at("adapter") != kFullTuning) {
    const std::vector<std::string> targets = cell.settings.at("targets");
    settings["modules"] =
        draft.shape ? modules_for(*draft.shape, targets) : targets;
  }
  const bool validates = kind == "train" && !info_.keeps_epochs;
  if (validates) {
    // Keys from before `choose` existed lack it, so the default is left out.
    const auto rule = rule_of_choice(cell, tasks);
    auto usual = cell;
    usual.settings["choose"] = "auto";
    if (rule != rule_of_choice(usual, tasks)) settings["choose"] = rule;
  } else {
    settings.erase("validations");
  }
  runner_.amend(cell, draft);
  std::vector<Architecture> shapes;
  for (const auto& half : {draft.shape, draft.encoder_shape}) {
    if (half) shapes.push_back(*half);
  }
  fit_adapter(shapes, settings);

  // A task's name does not change what is learned, so they go by content.
  std::multiset<Json> data;
  for (auto* task : tasks) {
    std::vector<std::string> splits{"train"};
    if (validates && task->task().has_validation())
      splits.emplace_back("validation");
    const auto own = add_data(draft, *task, splits);
    data.insert(info_.keeps_epochs && own.size() == 1 ? own["train"] : own);
  }
  const bool listed = info_.keeps_epochs || data.size() > 1;
  draft.identity["data"] = listed ? Json(data) : *data.begin();
  return finish(cell, draft, tasks);
}

const Job& JobPlanner::evaluation(const Cell& cell, TaskData& data) {
  auto* const only = &data;
  const Tasks tasks(&only, 1);
  auto draft = draft_of(cell, "evaluate");
  if (info_.keeps_epochs) {
    const size_t epochs =
        cell.is_trained() ? cell.settings.at("epochs").get<size_t>() : 0;
    const auto rule = rule_of_choice(cell, tasks);
    draft.settings()["choose"] = epochs == 1 ? "last" : rule;
    draft.identity["epochs"] = epochs;
  }
  // The task's name is in its results, and so in its key.
  if (data.task().is_named()) draft.identity["task"] = data.task().name();
  runner_.amend(cell, draft);
  auto splits = data.task().scored_splits();
  if (cell.few_shot) splits.emplace_back("train");
  draft.identity["data"] = add_data(draft, data, splits);
  return finish(cell, draft, tasks);
}

JobPlanner::Draft JobPlanner::draft_of(const Cell& cell,
                                       const std::string& kind) const {
  const bool trains = kind != "evaluate";
  Draft draft;
  draft.kind = kind;
  draft.identity = {
      {"runner", request_.runner},
      {"kind", kind},
      {"recipe", trains ? info_.training_recipe : info_.evaluation_recipe},
      {"settings", settings_deciding(trains ? kTraining : kEvaluation,
                                     cell.settings, info_.settings)},
      {"model", cell.model.identity}};
  if (const auto* model = cell.model.found) {
    draft.inputs = model->inputs;
    draft.shape = model->architecture;
  }
  return draft;
}

/// Returns what stands for these splits in the job's key.
Json JobPlanner::add_data(Draft& draft, TaskData& data,
                          const std::vector<std::string>& splits) {
  const auto& task = data.task();
  Json digests;
  for (const auto& name : splits) {
    const auto& split = data.split(name);
    const auto hashed = remembered(hashed_, {&split, draft.payload}, [&] {
      auto digest = runner_.digest(draft.payload, split);
      Json part;
      (task.is_named() ? part["tasks"][task.name()] : part["corpus"]) =
          data.pinned_settings();
      if (name == "train") {
        auto& own = task.is_named() ? part["data"][task.name()] : part;
        own["left_out"] = split.left_out;
        own["digest"] = digest;
      }
      return Hashed{std::move(digest), plan_.add_part(std::move(part))};
    });
    digests[name] = hashed.digest;
    draft.parts.insert(hashed.part);
    draft.splits.push_back(&split);
    std::ranges::copy(split.inputs, std::back_inserter(draft.inputs));
  }
  auto own =
      settings_deciding(draft.kind == "evaluate" ? kEvaluation : kTraining,
                        task.settings(), info_.task_settings);
  if (!own.empty()) digests["settings"] = std::move(own);
  return digests;
}

const Job& JobPlanner::finish(const Cell& cell, const Draft& draft,
                              Tasks tasks) {
  const auto& settings = cell.settings;
  if (request_.preview)
    preview_.add_job(cell, estimates_.measure(cell, draft, draft.splits));
  return plan_.pattern(draft.identity, [&] {
    const auto cost = estimates_.cost(cell, draft, draft.splits);
    const std::set inputs(draft.inputs.begin(), draft.inputs.end());
    Job job;
    job.kind = draft.kind;
    if (cell.tasks.size() > 1)
      job.subject = tasks.size() > 1 ? "all" : tasks.front()->task().name();
    job.payload = draft.payload;
    job.payload["directory"] = request_.directory;
    if (cell.model.found) job.payload["model"] = cell.model.found->folder;
    // A job is told only the settings in its key, so no other can affect it.
    job.payload.update(settings_named(
        draft.identity, {"runner", "kind", "recipe", "settings"}));
    // These say how a job is run and leave its result alone, so no key has
    // them.
    job.payload.update(settings_named(
        settings, {"checkpoint_seconds", "gradient_checkpointing", "device"}));
    job.parts.assign(draft.parts.begin(), draft.parts.end());
    job.inputs.assign(inputs.begin(), inputs.end());
    job.scored = draft.kind == "evaluate";
    job.precision = settings.at("precision");
    job.device = settings.at("device");
    job.memory = cost.memory;
    job.disk = cost.disk;
    job.work = cost.work;
    if (request_.preview && draft.shape) job.seconds = seconds_for(cost);
    return job;
  });
}

}  // namespace ablate

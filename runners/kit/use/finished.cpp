#include "runners/kit/use/finished.h"

#include <fmt/format.h>

namespace ablate {
namespace {

/// Trained weights would load on another model too, and answer wrongly. The
/// corpora are not needed, so they may have changed. `key` names, in the
/// payload, a folder or a file that the run read.
void check_unchanged(const FinishedJob& job, const std::string& key) {
  if (!job.payload.contains(key)) return;
  const std::filesystem::path place = display(job.payload[key]);
  if (!exists(place)) {
    throw InputError(fmt::format(
        "the run's {} is no longer in {}; put it back, or run the study again",
        key, place.string()));
  }
  for (const auto& input : job.inputs) {
    const bool inside =
        input.path == place || input.path.starts_with((place / "").string());
    if (!inside || is_unchanged(input)) continue;
    throw InputError(fmt::format(
        "{} has changed or gone since the run was made; put it back, or run "
        "the study again",
        input.path));
  }
}

const FinishedJob& evaluation_of(const FinishedRun& run, const Task& task) {
  for (const auto& job : run.jobs) {
    if (!task.is_named() || job.payload.at("tasks").contains(task.name()))
      return job;
  }
  throw InputError("the run has no evaluation of " + task.name());
}

/// The task, reading files as its test set does. Task::sources_of would look
/// for the set's own file, which need not be there any more.
Task as_test_set(const Runner& runner, const Task& task, const Json& set,
                 const std::string& directory) {
  if (!set.is_object()) return task;
  auto settings = task.settings();
  for (const auto& setting : runner.info().corpus_settings) {
    settings.erase(setting.name);
    settings.update(settings_named(set, {setting.name}));
  }
  return {runner, task.name(), task.is_named(), std::move(settings), directory};
}

}  // namespace

std::string FinishedTask::describe() const {
  if (checkpoint.epoch > 0) return fmt::format("epoch {}", checkpoint.epoch);
  if (!checkpoint.weights.empty())
    return fmt::format("step {}", checkpoint.step);
  const std::string adapter = context.run_settings.at("adapter");
  return adapter == kUntuned ? "the untuned model"
                             : fmt::format("the {} baseline", adapter);
}

std::deque<FinishedTask> finished_tasks(const Runner& runner,
                                        const FinishedRun& run,
                                        const std::string& name) {
  const auto& info = runner.info();
  std::deque<FinishedTask> finished;
  std::vector<std::string> names;
  const std::string directory = run.jobs.at(0).payload.at("directory");
  for (auto& task : tasks_in(runner, run.settings, directory)) {
    if (task.is_named()) names.push_back(task.name());
    bool wanted = name.empty() || name == task.name();
    for (const auto& split : task.test_splits()) {
      if (split == "test") continue;
      names.push_back(task.scope_of(split).task);
      if (name != names.back()) continue;
      wanted = true;
      const auto set = split.substr(split.find(':') + 1);
      task = as_test_set(runner, task, task.settings().at("test").at(set),
                         directory);
    }
    if (!wanted) continue;
    const auto& job = evaluation_of(run, task);
    for (const auto& key : info.model_files) check_unchanged(job, key);
    auto& [own, checkpoint, context] = finished.emplace_back(std::move(task));
    context.job = job.payload;
    context.run_settings = run.settings;
    context.tasks = {&own};
    context.training_folder = training_folder_of(job.payload);
    context.evaluation_folder = job.folder;
    checkpoint = info.keeps_epochs && !context.training_folder.empty()
                     ? chosen_epoch(job.folder, context.training_folder)
                     : best_in(context.training_folder);
    context.weights = checkpoint.weights;
    context.epoch = checkpoint.epoch;
  }
  if (!finished.empty()) return finished;
  if (names.empty())
    throw InputError("the run has only one task; leave out --task");
  throw InputError(
      fmt::format("there is no task '{}'; {}", name, suggest(name, names)));
}

}  // namespace ablate

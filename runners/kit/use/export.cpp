#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/files.h"
#include "runners/kit/use/finished.h"
#include "runners/kit/use/use.h"

namespace ablate {
namespace {

/// A Hub id as it is; a folder by its whole path, so that PEFT finds it.
std::string base_model_name(const FinishedRun& run, const Json& job) {
  const std::string name = run.settings.at("model");
  const bool local =
      is_directory(std::filesystem::path(display(job.at("directory"))) / name);
  return local ? model_folder_of(job).string() : name;
}

}  // namespace

UseAnswer export_run(const Runner& runner, const ExportRequest& request) {
  const auto tasks = finished_tasks(runner, request.run, request.task);
  auto context = tasks.front().context;
  if (context.weights.empty()) {
    throw InputError(
        fmt::format("the run has `adapter: {}`, so it trained nothing",
                    display(request.run.settings.at("adapter"))));
  }
  context.purpose = ModelContext::kExport;
  context.job["settings"]["precision"] = "fp32";
  context.job["device"] = "cpu";
  context.tasks.clear();
  std::vector<std::string> names;
  std::set<std::filesystem::path> weights;
  for (const auto& finished : tasks) {
    context.tasks.push_back(&finished.task);
    names.push_back(finished.task.name());
    weights.insert(finished.checkpoint.weights);
  }
  if (weights.size() > 1) {
    throw InputError(fmt::format(
        "the run's tasks were scored with different weights; pass --task with "
        "one of {}",
        fmt::join(names, ", ")));
  }

  const auto model = runner.load(context);
  auto extras = model->export_extras();
  const Exported what{model->model(), context.weights,
                      extras.parts.value_or(context.model_folder()),
                      extras.config_changes};
  const std::filesystem::path folder = request.folder;
  const bool adapter = !request.merged && is_adapter_alone(what);
  if (adapter) {
    export_adapter(what, base_model_name(request.run, context.job), folder);
  } else {
    export_merged(what, folder);
  }
  if (what.model.placement().nf4) {
    extras.notes.emplace_back(
        adapter ? fmt::format("It was trained on 4-bit weights. Load the base "
                              "model with {}, or pass --merged.",
                              bitsandbytes_config(what.model))
                : "Its weights are the 4-bit ones, widened, with what was "
                  "trained added. Quantising them again would change them.");
  }
  for (const auto& [name, content] : extras.files) {
    if (content.is_string()) {
      write_file_atomically(folder / name, display(content));
    } else {
      write_json_file(folder / name, content);
    }
  }
  extras.notes.insert(
      extras.notes.begin(),
      fmt::format(
          "{} {}, as {}.",
          tasks.front().task.is_named()
              ? fmt::format("{}:", fmt::join(names, ", "))
              : "Exported",
          tasks.front().describe(),
          adapter ? "an adapter for PEFT" : "a whole model for transformers"));
  return {.notes = std::move(extras.notes)};
}

}  // namespace ablate

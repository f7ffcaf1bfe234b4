#include "model_zoo/tuning/export.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "runners/extraction/payload.h"
#include "runners/extraction/prompts.h"
#include "runners/extraction/use/tuned_task.h"
#include "runners/extraction/use/use.h"
#include "schema/files.h"

namespace ablate {
namespace {

/// A Hub id as it is; a folder by its whole path, so that PEFT finds it.
std::string base_model_name(const FinishedRun& run, const Json& job) {
  const std::string name = run.settings.at("model");
  const bool local =
      is_directory(std::filesystem::path(display(job.at("directory"))) / name);
  return local ? model_folder_of(job).string() : name;
}

/// What someone needs to ask the model as it was evaluated.
Json usage_of(const TunedTask& tuned) {
  const auto& job = tuned.evaluation->payload;
  const auto prompting = prompting_of(job, tuned.task);
  Question question{relation_question(prompting, tuned.task)};
  Json usage{{"fields", tuned.task.fields()},
             {"empty_answer", tuned.task.empty_answer()}};
  if (prompting.entity_questions) {
    for (const auto& [type, wording] : tuned.task.entity_questions()) {
      usage["entity_prompts"][type] = user_turn("{text}", {wording});
      question.entities.push_back({type, {"{" + type + "}"}});
    }
  }
  usage["prompt"] = user_turn("{text}", question);
  return usage;
}

}  // namespace

UseAnswer export_extraction(const ExportRequest& request) {
  const auto tasks = tuned_tasks(request.run, request.task);
  const auto& [task, evaluation, training, epoch] = tasks.at(0);
  if (training.empty()) {
    throw InputError("the run has `adapter: none`, so it trained nothing");
  }
  Json description{{"epoch", epoch.number}};
  std::vector<std::string> names;
  std::set<std::filesystem::path> weights;
  for (const auto& tuned : tasks) {
    names.push_back(tuned.task.name());
    weights.insert(tuned.epoch.weights);
    description["tasks"][names.back()] = usage_of(tuned);
  }
  if (weights.size() > 1) {
    throw InputError(fmt::format(
        "the run's tasks were scored with different weights; pass --task with "
        "one of {}",
        fmt::join(names, ", ")));
  }
  const auto& job = evaluation->payload;
  const std::filesystem::path folder = request.folder;
  if (request.merged) {
    export_merged(epoch.weights, model_folder_of(job), folder);
  } else {
    export_adapter(epoch.weights, model_folder_of(job),
                   base_model_name(request.run, job), folder);
  }
  write_file_atomically(folder / "prompts.json", description.dump(2) + '\n');
  return {.notes = {fmt::format(
              "{}: epoch {}, as {}.", fmt::join(names, ", "), epoch.number,
              request.merged ? "a whole model for transformers"
                             : "an adapter for PEFT")}};
}

}  // namespace ablate

#include "tests/benchmarks/runner/peer.h"

#include <ATen/ops/ones.h>

#include <ranges>

#include "common/files.h"
#include "common/user_folders.h"
#include "runners/dispatch/dispatch.h"
#include "runners/kit/training/fine_tuning.h"
#include "runners/tasks/extraction/model.h"
#include "runners/tasks/extraction/settings.h"

namespace ablate::testing {
namespace {

/// Learns nothing, and notes what the trainer asks for.
struct OrderRecorder final : Objective {
  size_t size() const override { return items; }
  at::Tensor loss(std::span<const size_t> part,
                  std::span<const size_t> /*batch*/) const override {
    steps.emplace_back(part.begin(), part.end());
    return weight.sum();
  }

  size_t items = 0;
  at::Tensor weight = at::ones({1}).requires_grad_();
  mutable std::vector<std::vector<size_t>> steps;
};

Json common_to_cells(const Job& job) {
  return {{"model", job.payload.at("model")},
          {"device", job.payload.at("device")},
          {"precision", job.precision}};
}

/// The places of the items in each step of a training.
std::vector<std::vector<size_t>> order_of(const Job& training, size_t items) {
  const auto& settings = training.payload.at("settings");
  OrderRecorder recorder;
  recorder.items = items;
  const ScratchFolder scratch;
  Trainer({{"weight", recorder.weight}}, recorder,
          {.epochs = settings.at("epochs"),
           .batch = settings.at("batch"),
           .micro_batch = settings.at("batch"),
           .seed = training.payload.at("seed")},
          scratch.path(), EventWriter(scratch / "events"))
      .run();
  return recorder.steps;
}

}  // namespace

std::vector<Example> examples_of(const Job& job, const std::string& split) {
  const auto runner = make_runner(display(job.payload.at("runner")));
  auto examples =
      tasks_of_job(*runner, job.payload).at(0).load(split).documents;
  for (auto& example : examples) example.task = nullptr;
  return examples;
}

RelationTask relation_task_of(const Job& job) {
  return RelationTask::of(job.payload.at("tasks").front());
}

Steps steps_of(const Job& training) {
  const auto task = relation_task_of(training);
  const Chat chat(model_folder_of(training.payload));
  const auto examples =
      qa_examples_of({nullptr, "train", examples_of(training, "train")},
                     prompting_of(training.payload, task), task);
  Steps steps;
  size_t truncated = 0;
  for (const auto& places : order_of(training, examples.size())) {
    auto& step = steps.emplace_back();
    for (const size_t place : places) {
      step.push_back(item_for(examples[place], chat,
                              training.payload.at("settings").at("max_length"),
                              truncated));
    }
  }
  return steps;
}

Json Peer::training(const Job& job, const std::string& setup) {
  auto cell = common_to_cells(job);
  cell["setup"] = setup;
  cell["settings"] = job.payload.at("settings");
  for (const auto& step : steps_of(job)) {
    auto& sequences = cell["steps"].emplace_back();
    for (const auto& [tokens, prompt_length, source] :
         step | std::views::join) {
      sequences.push_back(
          {{"tokens", tokens}, {"prompt_length", prompt_length}});
    }
  }
  // A and B start alike under every kind, and PEFT derives DoRA's magnitudes.
  auto options = adapter_options_in(cell["settings"]);
  options.kind = "lora";
  const auto folder = model_folder_of(job.payload);
  const auto model =
      load_model(folder, {.type = read_architecture(folder).stored_type});
  const auto start = scratch_ / std::to_string(++files_);
  save_tuning(start, options,
              make_trainable(*model, options, job.payload.at("seed")), 0);
  cell["weights"] = start;
  return cell;
}

Json Peer::generation(const Job& job) {
  const auto task = relation_task_of(job);
  const auto prompting = prompting_of(job.payload, task);
  auto cell = common_to_cells(job);
  cell["decoding"] = job.payload.at("settings");
  cell["question"] = relation_question(prompting, task);
  cell["entity_questions"] =
      prompting.entity_questions ? Json(task.entity_questions) : Json::object();
  cell["stop_tokens"] = Chat(model_folder_of(job.payload)).stop_tokens();
  for (const auto& document : examples_of(job, "test")) {
    cell["texts"].push_back(document.text);
  }
  return cell;
}

Peer::Outcome Peer::run(const Json& cells, int processes) {
  const auto work = scratch_.write(std::to_string(++files_), to_text(cells));
  const auto results = scratch_ / std::to_string(++files_);
  // The loader would split a whole path at its spaces. A GPU's bundle lacks it.
  const auto library = programs_folder() / "libany_vendor.so";
  if (exists(library) && !exists(scratch_ / "vendor.so"))
    create_symlink(library, scratch_ / "vendor.so");
  const ScopedVariable preload(
      "LD_PRELOAD", exists(library) ? (scratch_ / "vendor.so").string() : "");
  const auto usage =
      measure({environment_value("PYTHON").value_or("python3"),
               source_folder() / "tests/benchmarks/runner/peft_peer.py", work,
               results, std::to_string(processes)},
              1, work);
  return {Json::parse(read_file(results)), usage};
}

}  // namespace ablate::testing

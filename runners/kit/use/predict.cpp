#include <ATen/core/grad_mode.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>

#include "common/csv.h"
#include "common/table.h"
#include "common/wording.h"
#include "runners/kit/datasets/texts.h"
#include "runners/kit/use/finished.h"
#include "runners/kit/use/use.h"

namespace ablate {
namespace {

/// The inputs that one task answers.
struct Assigned {
  std::vector<Example> inputs;
  std::vector<size_t> places;  // Of each, among those in the file.
};

/// A test set may have other columns than its task, so a refusal names those
/// that have settings of their own.
Dataset inputs_for(const Runner& runner, const FinishedTask& finished,
                   const PredictRequest& request) {
  try {
    return runner.read_inputs(request.file, finished.context);
  } catch (const InputError& error) {
    const auto sets = finished.task.settings().value("test", Json());
    std::vector<std::string> names;
    for (const auto& set : sets.items()) {
      if (!set.value().is_object()) continue;
      names.push_back(finished.task.scope_of("test:" + set.key()).task);
    }
    if (names.empty() || std::ranges::count(names, request.task) > 0) throw;
    throw InputError(fmt::format(
        "{}. To read the file with a test set's settings, pass --task {}",
        error.what(), fmt::join(names, " or ")));
  }
}

/// Says on standard error how far it is, from one chunk to the next.
std::vector<PredictedExample> predict_in_chunks(const Runner& runner,
                                                FinishedTask& finished,
                                                Examples inputs) {
  if (finished.context.job.at("recipe") != runner.info().evaluation_recipe) {
    throw InputError(
        "the run was evaluated by a version of Ablate that answered "
        "differently; run the study again");
  }
  finished.context.shown = inputs;
  const auto model = load_for_inference(runner, finished.context);
  const at::NoGradGuard no_gradients;
  const auto& task = finished.task;
  const auto start = std::chrono::steady_clock::now();
  std::vector<PredictedExample> all;
  for (const auto chunk : chunks_of(inputs, model->chunk_size())) {
    if (const size_t done = all.size(); done > 0) {
      const std::chrono::duration<double> spent =
          std::chrono::steady_clock::now() - start;
      fmt::print(stderr, "{}{} of {} texts after {}\n",
                 task.is_named() ? printable(task.name()) + ": " : "", done,
                 inputs.size(), format_duration(spent.count()));
    }
    for (auto& record : model->predict(chunk)) {
      const auto& input = inputs[all.size()];
      record["id"] = input.id;
      if (task.is_named()) record["task"] = task.name();
      all.push_back({input, std::move(record)});
    }
  }
  return all;
}

/// Gives each record the id of the training text that its input matches, or
/// null. Returns how many match one.
size_t mark_trained_on(const std::filesystem::path& training_folder,
                       std::vector<PredictedExample>& predictions) {
  std::vector<InputText> texts;
  if (!training_folder.empty())
    texts = read_texts(training_folder / kTrainedOnFile);
  std::vector<std::string_view> inputs;
  inputs.reserve(predictions.size());
  for (const auto& [input, record] : predictions)
    inputs.emplace_back(input.text);
  const auto matches = OverlapIndex::of(texts).find_all(inputs);
  size_t matching = 0;
  for (size_t i = 0; auto& [input, record] : predictions) {
    const auto found = matches[i++];
    record["trained_on"] = found ? Json(texts[*found].id) : Json();
    matching += found ? 1 : 0;
  }
  return matching;
}

}  // namespace

PredictionFormat jsonl_format() {
  return {
      "jsonl",
      {},
      [](const PredictedExample& one) { return to_text(one.record) + '\n'; },
      true};
}

PredictionFormat csv_format(std::vector<std::string> columns) {
  PredictionFormat format{"csv", columns};
  format.names_task = std::ranges::count(columns, "task") > 0;
  format.write = [columns = std::move(columns)](const PredictedExample& one) {
    std::vector<Json> cells;
    cells.reserve(columns.size());
    for (const auto& name : columns)
      cells.push_back(one.record.value(name, Json()));
    return csv_row(cells);
  };
  return format;
}

UseAnswer predict(const Runner& runner, const PredictRequest& request) {
  const auto& format =
      entry_named(runner.info().formats, request.format, "format");
  auto tasks = finished_tasks(runner, request.run, request.task);
  if (tasks.size() > 1 && !format.names_task) {
    throw InputError(
        fmt::format("the run has several tasks, which {} cannot tell apart; "
                    "pass --task, or "
                    "--format jsonl",
                    format.name));
  }

  // The whole file is checked before any model is loaded.
  UseAnswer answer;
  std::vector<Assigned> assigned;
  std::vector<std::string> texts;  // What is written for each input.
  std::set<size_t> answered;
  for (const auto& finished : tasks) {
    auto [inputs, notes] = inputs_for(runner, finished, request);
    if (assigned.empty()) answer.notes = std::move(notes);
    texts.resize(std::max(texts.size(), inputs.size()));
    auto& own = assigned.emplace_back();
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputs[i].task = &finished.task;
      if (!runner.is_for_task(inputs[i], request)) continue;
      own.inputs.push_back(std::move(inputs[i]));
      own.places.push_back(i);
      answered.insert(i);
    }
  }
  if (answered.empty()) {
    throw InputError(
        fmt::format("{} has no text for {}", request.file,
                    request.task.empty() ? "the run" : request.task));
  }

  for (size_t i = 0; i < tasks.size(); ++i) {
    const auto& [inputs, places] = assigned[i];
    if (inputs.empty()) continue;
    auto& finished = tasks[i];
    auto predictions = predict_in_chunks(runner, finished, inputs);
    const size_t seen =
        mark_trained_on(finished.context.training_folder, predictions);
    for (size_t j = 0; j < places.size(); ++j)
      texts[places[j]] += format.write(predictions.at(j));
    answer.notes.push_back(fmt::format(
        "{}{} answered by {}; {} found in its training data.",
        finished.task.is_named() ? finished.task.name() + ": " : "",
        count_of(inputs.size(), "text"), finished.describe(), seen));
    std::ranges::move(runner.remarks(predictions, request),
                      std::back_inserter(answer.notes));
  }
  if (answered.size() < texts.size()) {
    answer.notes.push_back(
        fmt::format("Left out: {} for other tasks.",
                    count_of(texts.size() - answered.size(), "text")));
  }
  if (!format.columns.empty())
    answer.output = csv_row({format.columns.begin(), format.columns.end()});
  for (const auto& text : texts) answer.output += text;
  return answer;
}

}  // namespace ablate

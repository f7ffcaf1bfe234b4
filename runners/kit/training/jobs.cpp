#include "runners/kit/training/jobs.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <numeric>

#include "common/files.h"
#include "model_zoo/diverged.h"
#include "model_zoo/tuning/adapter_set.h"
#include "runners/kit/datasets/splits.h"
#include "runners/kit/planning/costs.h"

namespace ablate {
namespace {

/// Where a payload has a task's `left_out` and `digest`.
Json::json_pointer planned_data(const Task& task) {
  return task.is_named() ? Json::json_pointer("/data") / task.name()
                         : Json::json_pointer();
}

bool has_training_data(const Json& job, const Task& task) {
  return task.is_named() ? job.contains("data") : job.contains("digest");
}

Split load_split(const Task& task, const std::string& name) {
  return {&task, name, task.load(name).documents};
}

void append(std::vector<Example>& all, const Split& split) {
  std::ranges::copy(split.examples, std::back_inserter(all));
}

void write_trained_on(const Attempt& attempt,
                      const std::vector<Split>& splits) {
  std::string lines;
  for (const auto& [task, name, examples] : splits) {
    const auto prefix = task->is_named() ? task->name() + "/" : "";
    for (const auto& one : examples)
      lines += to_text({{"id", prefix + one.id}, {"text", one.text}}) + '\n';
  }
  write_file_atomically(attempt.folder / kTrainedOnFile, lines);
}

double mean_loss(const Objective& objective, size_t at_once) {
  std::vector<size_t> all(objective.size());
  std::iota(all.begin(), all.end(), 0);
  double loss = 0;
  for (size_t first = 0; first < all.size(); first += at_once) {
    const size_t count = std::min(at_once, all.size() - first);
    loss += objective.loss(std::span(all).subspan(first, count), all)
                .item<double>();
  }
  if (!std::isfinite(loss)) throw Diverged("the validation loss is not finite");
  return loss;
}

/// They carry no step, so the study's own metric has nothing to choose from.
std::vector<Event> events_of(Evaluation evaluation, const Split& split) {
  const auto scope = split.task->scope_of(split.name);
  std::vector<Event> events;
  for (auto& example : evaluation.examples) {
    example.scope = scope;
    events.emplace_back(std::move(example));
  }
  if (!evaluation.scores.empty())
    events.emplace_back(ScoresEvent{scope, std::move(evaluation.scores)});
  return events;
}

Validation validation_of(Evaluation evaluation, const Split& split,
                         const std::string& metric) {
  Counts totals;
  for (const auto& example : evaluation.examples)
    add_counts(example.counts, totals);
  auto scores = scores_from_counts(totals);
  scores.insert(evaluation.scores.begin(), evaluation.scores.end());
  if (!scores.contains(metric)) {
    throw InputError(fmt::format(
        "the validation split of {} gives no {}; set choose to another score",
        split.task->title(), metric));
  }
  return {scores.at(metric), events_of(std::move(evaluation), split)};
}

Validation validate(TaskModel& model, const Split& split,
                    const std::string& metric, const Json& settings) {
  const at::NoGradGuard no_gradients;
  if (const auto score = model.validate(split, metric)) return {*score};
  if (metric == "loss") {
    return {mean_loss(*model.training(split.examples).objective,
                      settings.value("micro_batch", size_t{1}))};
  }
  return validation_of(model.evaluate(split), split, metric);
}

/// Sums counts, and joins texts.
void add_facts(const Json& more, Json& facts) {
  for (const auto& [name, value] : more.items()) {
    auto& known = facts[name];
    if (known.is_null()) {
      known = value;
    } else if (value.is_number_integer()) {
      known = known.get<std::int64_t>() + value.get<std::int64_t>();
    } else {
      known = display(known) + " " + display(value);
    }
  }
}

class EvaluationJob {
 public:
  EvaluationJob(const Runner& runner, const Attempt& attempt)
      : runner_(runner),
        attempt_(attempt),
        task_(tasks_of_job(runner, attempt.job).at(0)) {
    const auto& job = attempt.job;
    for (const auto& name : task_.scored_splits())
      append(shown_, splits_.emplace_back(load_split(task_, name)));
    if (has_training_data(job, task_))
      train_ = planned_training_split(runner, job, task_).examples;
    context_.job = job;
    context_.tasks = {&task_};
    context_.training_folder = training_folder_of(job);
    context_.evaluation_folder = attempt.folder;
    context_.train = train_;
    context_.shown = shown_;
  }

  void run() {
    const auto [checkpoint, validation] = choose();
    const at::NoGradGuard no_gradients;
    auto facts = Json::object();
    for (const auto& split : splits_) {
      if (split.name == "validation" && !validation.empty()) {
        write(validation);
        continue;
      }
      auto evaluation = model_at(checkpoint).evaluate(split);
      if (split.role() == "test") add_facts(evaluation.facts, facts);
      write(events_of(std::move(evaluation), split));
    }
    if (!facts.empty()) attempt_.events.write(FactsEvent{std::move(facts)});
  }

 private:
  ChosenEpoch choose() {
    const auto& folder = context_.training_folder;
    ChosenEpoch chosen;
    auto facts = Json::object();
    if (!folder.empty() && !runner_.info().keeps_epochs) {
      chosen.checkpoint = best_in(folder);
      facts["chosen_step"] = chosen.checkpoint.step;
    }
    report_facts(attempt_, context_.placement(), std::move(facts));
    if (folder.empty() || !runner_.info().keeps_epochs) return chosen;

    const std::string metric = context_.settings().at("choose");
    const auto epochs = epochs_in(folder);
    std::deque<Validation> ahead;
    chosen = choose_epoch(attempt_, epochs, metric, [&](const auto& epoch) {
      if (ahead.empty())
        ahead = validate_from(std::span(epochs).subspan(epoch.epoch - 1));
      auto next = std::move(ahead.front());
      ahead.pop_front();
      return next;
    });
    attempt_.events.write(
        FactsEvent{{{"chosen_epoch", chosen.checkpoint.epoch}}});
    return chosen;
  }

  /// Validates the first of these epochs, and as many more as can share its
  /// passes over the frozen weights. Each one's last and longest answers then
  /// have company.
  std::deque<Validation> validate_from(std::span<const Checkpoint> epochs) {
    const std::string metric = context_.settings().at("choose");
    const auto& split = splits_.front();
    const auto& first = epochs.front().weights;
    const size_t count =
        epochs_at_once(epochs.size(), static_cast<double>(file_size(first)));
    if (count == 1 || metric == "loss" ||
        !AdapterSet::suits(Tuning(first).options, context_.placement())) {
      return {validate(model_at(epochs.front()), split, metric,
                       context_.settings())};
    }
    std::vector<std::filesystem::path> files(count);
    std::ranges::transform(epochs.first(count), files.begin(),
                           &Checkpoint::weights);
    model_.reset();
    context_.weights.clear();
    const at::NoGradGuard no_gradients;
    const auto model = runner_.load(context_);
    AdapterSet adapters(model->model(), files);
    std::deque<Validation> all;
    for (auto& evaluation : model->evaluate_each(split, adapters))
      all.push_back(validation_of(std::move(evaluation), split, metric));
    return all;
  }

  /// One model is in memory at a time.
  TaskModel& model_at(const Checkpoint& checkpoint) {
    if (model_ && context_.weights == checkpoint.weights) return *model_;
    model_.reset();
    context_.weights = checkpoint.weights;
    context_.epoch = checkpoint.epoch;
    model_ = load_for_inference(runner_, context_);
    return *model_;
  }

  void write(const std::vector<Event>& events) const {
    for (const auto& event : events) attempt_.events.write(event);
  }

  const Runner& runner_;
  const Attempt& attempt_;
  Task task_;
  std::vector<Split> splits_;
  std::vector<Example> train_;
  std::vector<Example> shown_;
  ModelContext context_;
  std::unique_ptr<TaskModel> model_;
};

}  // namespace

Json ModelContext::learned(const std::filesystem::path& file,
                           const std::function<Json()>& learn) const {
  if (!train.empty()) write_json_file(file, learn());
  return Json::parse(read_file(file));
}

Split planned_training_split(const Runner& runner, const Json& job,
                             const Task& task) {
  const auto& planned = job.at(planned_data(task));
  auto split = load_split(task, "train");
  split.examples = without(std::move(split.examples), planned.at("left_out"));
  // Version 0.1.0 gave no digest to the jobs of tagging and dialogue.
  if (planned.contains("digest") &&
      planned["digest"] != runner.digest(job, split)) {
    throw InputError(fmt::format(
        "the training data of {} is not what was planned; submit the study "
        "again",
        task.title()));
  }
  return split;
}

std::unique_ptr<TaskModel> load_for_inference(const Runner& runner,
                                              const ModelContext& context) {
  auto model = runner.load(context);
  prepare_for_inference(model->model(), context.weights);
  return model;
}

void run_training(const Runner& runner, const Attempt& attempt) {
  const auto& job = attempt.job;
  const auto& info = runner.info();
  const bool pretrains = job.at("kind") == "pretrain";
  const auto tasks = tasks_of_job(runner, job);
  std::vector<Split> trains;
  trains.reserve(tasks.size());
  for (const auto& task : tasks)
    trains.push_back(planned_training_split(runner, job, task));
  write_trained_on(attempt, trains);
  // By content, because a task's name is no part of a training's key.
  std::ranges::stable_sort(trains, {}, [&](const Split& split) {
    return std::pair(job.at(planned_data(*split.task)).value("digest", ""),
                     settings_deciding(kTraining, split.task->settings(),
                                       info.task_settings));
  });

  ModelContext context;
  context.purpose = pretrains ? ModelContext::kPretrain : ModelContext::kTrain;
  context.job = job;
  context.training_folder = attempt.folder;
  std::vector<Example> shown;
  for (const auto& split : trains) append(shown, split);
  const size_t trained = shown.size();
  const bool validates =
      info.keeps_epochs ? job.value("may_be_pruned", false) : !pretrains;
  std::vector<Split> validations;
  for (const auto& split : trains) {
    context.tasks.push_back(split.task);
    if (!validates || !split.task->has_validation()) continue;
    append(shown,
           validations.emplace_back(load_split(*split.task, "validation")));
  }
  context.shown = shown;
  context.train = context.shown.first(trained);

  const auto model = runner.load(context);
  const auto [objective, facts, rates] = model->training(context.train);
  const FineTuning what{model->model(),
                        *objective,
                        facts,
                        rates,
                        best_in(training_folder_of(job)).weights,
                        pretrains ? "pretraining_" : ""};
  if (info.keeps_epochs && !pretrains) {
    const auto validation_loss = [&] {
      const at::NoGradGuard no_gradients;
      return mean_loss(
          *model->training(context.shown.subspan(trained)).objective,
          context.settings().value("micro_batch", size_t{1}));
    };
    fine_tune_each_epoch(
        attempt, what,
        validations.empty() ? std::function<double()>() : validation_loss);
    return;
  }
  const auto metric = context.settings().value(
      "choose", validations.empty() ? "last" : info.choices.at(0));
  fine_tune_to_best(attempt, what, metric, [&] {
    double sum = 0;
    for (const auto& split : validations)
      sum += validate(*model, split, metric, context.settings()).score;
    return sum / static_cast<double>(validations.size());
  });
}

void run_evaluation(const Runner& runner, const Attempt& attempt) {
  EvaluationJob(runner, attempt).run();
}

}  // namespace ablate

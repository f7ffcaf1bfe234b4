#pragma once

// What a kind of task supplies: settings, a reader, token counts, a loss, and
// predictions with their counts. The kit does the rest. docs/extending.md goes
// through an example.

#include <map>
#include <optional>

#include "common/tables/rows.h"
#include "model_zoo/tuning/export.h"
#include "runners/kit/planning/cell.h"
#include "runners/kit/planning/fields.h"
#include "runners/kit/planning/planner.h"
#include "runners/kit/training/objective.h"
#include "runners/kit/training/tuning_settings.h"
#include "runners/kit/use/prediction_format.h"
#include "runners/kit/use/scoring.h"

namespace ablate {

class AdapterSet;

struct RunnerInfo {
  std::string noun;  // What an example is called, such as "sentence".

  /// Part of every job's key. Raise one when a change alters what that kind of
  /// job computes, as the tests that pin their results will show.
  int training_recipe = 1;
  int evaluation_recipe = 1;

  ModelRole model;

  /// Those of training, and the runner's own. They must include `max_length`.
  /// The kit adds those of the data, and `choose`.
  SettingTable settings;
  /// Those that each task has for itself.
  SettingTable task_settings;
  /// Those that say how to read a file. Each task has them, and so does each
  /// extra corpus and named test set. They reach a key through what is read.
  SettingTable corpus_settings;
  /// Whether a study must describe its data under `tasks`, even one task's.
  bool needs_named_tasks = false;

  /// The names of those `settings` that Runner::read is told too, and of any
  /// `task_settings` that are in no key although `score` depends on them.
  std::vector<std::string> reading;
  /// The names of those `settings` that Runner::measure is told.
  std::vector<std::string> encoding{"max_length"};

  /// The scores by which `choose` can pick a checkpoint, besides "loss". The
  /// first is the default; it may be "loss".
  std::vector<std::string> choices;
  /// Whether a training keeps every epoch's weights, so that the evaluation
  /// chooses. Otherwise it validates as it goes, and keeps only the best.
  bool keeps_epochs = false;

  std::vector<PredictionFormat> formats;
  /// The members of a payload that name a file or a folder which the model
  /// needs. `predict` and `export` refuse to go on if one has changed.
  std::vector<std::string> model_files{"model"};
};

/// What a model is loaded for, and from where.
struct ModelContext {
  enum Purpose { kPretrain, kTrain, kInfer, kExport };

  Purpose purpose = kInfer;
  Json job;  // The payload of a training, or else of an evaluation.
  /// For `predict` and `export`: the run's, also those that are in no key.
  Json run_settings;
  std::vector<const Task*> tasks;  // Several only if trained jointly.
  /// The chosen checkpoint. Empty in training, and for an untuned model.
  std::filesystem::path weights;
  /// A training may leave files here, such as its labels, for later use to
  /// read. Empty for an untuned model.
  std::filesystem::path training_folder;
  /// The same for an evaluation. Empty in training.
  std::filesystem::path evaluation_folder;
  /// In training, and in an evaluation job with Cell::few_shot.
  Examples train;
  /// Every example that the model will be shown, in the order of the splits.
  Examples shown;
  std::int64_t epoch = 0;  // Of `weights`, with RunnerInfo::keeps_epochs.

  bool is_training() const { return purpose <= kTrain; }
  const Json& settings() const { return job.at("settings"); }
  std::filesystem::path model_folder() const { return model_folder_of(job); }
  Placement placement() const { return placement_of(job); }
  /// The run's in training, and with Cell::few_shot. Otherwise 0.
  std::uint64_t seed() const { return job.value("seed", std::uint64_t{0}); }

  /// What `learn` makes of `train`, which is then kept in `file`. Without
  /// `train`, it is what an earlier job kept there.
  Json learned(const std::filesystem::path& file,
               const std::function<Json()>& learn) const;
};

struct TrainingSetup {
  std::unique_ptr<Objective> objective;
  Json facts = Json::object();
  /// The peak rate of the parameters whose names start so, in place of `lr`.
  std::map<std::string, double> rates;
};

struct Evaluation {
  std::vector<ExampleEvent> examples;  // The kit fills in their scope.
  Scores scores;  // Those that do not follow from the examples' counts.
  /// Reported for test splits. Those of several test sets are added up.
  Json facts = Json::object();
};

/// What an export has besides the weights.
struct ExportExtras {
  Json config_changes = Json::object();
  std::map<std::string, Json> files;  // A string is written as it is.
  std::vector<std::string> notes;
  std::optional<ModelParts> parts;  // If it is not just the model's folder.
};

/// A model with its head and tokenizer. The kit attaches adapters to it.
class TaskModel {
 public:
  virtual ~TaskModel() = default;

  virtual Model& model() = 0;

  /// The loss on these examples.
  virtual TrainingSetup training(Examples examples) = 0;

  // The kit turns gradients off for these four. They may throw Diverged.

  virtual Evaluation evaluate(const Split& split) = 0;

  /// What evaluate() would give with each of these adapters, which the model
  /// has. Only a runner that keeps epochs is asked, and it must answer.
  virtual std::vector<Evaluation> evaluate_each(const Split& /*split*/,
                                                AdapterSet& /*adapters*/) {
    throw std::logic_error("this runner evaluates one adapter at a time");
  }

  /// The score that chooses a checkpoint, if there is a quicker or a better way
  /// to it than the kit's: training() for "loss", and otherwise evaluate().
  virtual std::optional<double> validate(const Split& /*split*/,
                                         const std::string& /*metric*/) {
    return std::nullopt;
  }

  /// A record for each of some inputs from Runner::read_inputs. The kit adds
  /// `id`, `trained_on`, and a named task's `task`.
  virtual std::vector<Json> predict(Examples inputs) = 0;

  /// How many inputs `predict` gets between two reports of progress.
  virtual size_t chunk_size() const { return 256; }

  virtual ExportExtras export_extras() { return {}; }
};

/// One is made for each request, so it may remember what it has seen in a plan.
/// What goes wrong with a user's input is an InputError, or in planning a
/// SettingError.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual const RunnerInfo& info() const = 0;

  // Data.

  virtual Dataset read(const Source& source) const = 0;

  /// Every file that read() opens.
  virtual std::vector<std::filesystem::path> files(const Source& source) const {
    return table_files(source.path);
  }

  /// Checks a task's settings, which lie at `place`, beyond their own rules.
  virtual void resolve_task(Json& /*task*/,
                            const SettingPath& /*place*/) const {}

  /// Stands for all that the job takes from the split. By default it is a hash
  /// of Example::content. It may depend on what amend() adds to the payload,
  /// but not on the job's settings.
  virtual std::string digest(const Json& job, const Split& split) const;

  // Planning.

  /// Checks a cell and finds its model. By default that is RunnerInfo::model,
  /// and `max_length` is lowered to what it reads.
  virtual void resolve(Cell& cell, Planner& planner);

  /// Called once for each task's data, to refuse it or to add notes. Returns
  /// lines for `ablate plan`.
  virtual std::vector<std::string> inspect(TaskData& /*data*/,
                                           PlanBuilder& /*plan*/) {
    return {};
  }

  /// For what decides a job and is no plain setting, such as another file.
  virtual void amend(const Cell& /*cell*/, JobDraft& /*draft*/) {}

  /// Token counts, from which the kit estimates memory and time.
  virtual Lengths measure(const MeasureRequest& request) = 0;

  /// The scores that the runs report. Called after all cells are planned.
  virtual std::vector<std::string> metrics() const = 0;

  /// More for `ablate plan` to print. Called after all cells are planned.
  virtual std::vector<PlanSection> sections() const { return {}; }

  // Jobs, and the use of a finished run.

  /// The context outlives the model.
  virtual std::unique_ptr<TaskModel> load(
      const ModelContext& context) const = 0;

  /// The file that `predict` is given. The context shows no examples yet.
  virtual Dataset read_inputs(const std::filesystem::path& file,
                              const ModelContext& context) const = 0;

  /// Whether `predict` gives this input to its Example::task.
  virtual bool is_for_task(const Example& /*input*/,
                           const PredictRequest& /*request*/) const {
    return true;
  }

  /// Notes on what `predict` made of one task's inputs.
  virtual std::vector<std::string> remarks(
      std::span<const PredictedExample> /*predictions*/,
      const PredictRequest& /*request*/) const {
    return {};
  }

  /// `ablate score`.
  virtual UseAnswer score(const ScoreRequest& request, Gold& gold) const = 0;
};

}  // namespace ablate

#pragma once

// What a runner sees of a plan while it is made.

#include <set>

#include "runners/kit/planning/costs.h"
#include "runners/kit/planning/task_data.h"

namespace ablate {

class Planner;

/// The model that a setting must name.
struct ModelRole {
  std::set<ModelKind> kinds;
  const char* example = "";  // Of a model that would do.
  const char* setting = "model";
  const char* revision = "revision";
  bool needs_weights = true;
  bool needs_chat = false;
};

/// A model as the settings name it.
struct NamedModel {
  const PlannedModel* found = nullptr;  // Null if a preview cannot reach it.
  Json identity;
};

/// One combination of a study's settings.
struct Cell {
  Json settings;  // With defaults filled in, and without `tasks`.
  std::vector<TaskData*> tasks;

  // Runner::resolve sets these.
  NamedModel model;
  /// Its `adapter` names a rule that needs no model and no training.
  bool baseline = false;
  /// The evaluation is given the training examples and the run's seed.
  bool few_shot = false;
  /// A job of the kind "pretrain" comes first, on the same training examples.
  /// The training starts from the weights that it leaves.
  bool pretrains = false;

  bool is_trained() const;
};

/// A job before it has its key.
struct JobDraft {
  std::string kind;  // "pretrain", "train" or "evaluate".
  /// Its key is a hash of this and of its data. The job is told the `settings`
  /// in here, and no others.
  Json identity;
  /// What else the job is told, such as where a file is. It is not in the key.
  Json payload = Json::object();
  std::vector<size_t> inputs;  // Places in Plan::input_sets.
  /// For estimates. Empty if a preview cannot reach the model.
  std::optional<Architecture> shape;
  std::optional<Architecture> encoder_shape;  // If an encoder comes before it.

  Json& settings() { return identity["settings"]; }

  /// Has an adapter change the modules that `targets` mean in either shape.
  void adapt_both_halves(const std::vector<std::string>& targets);
};

struct MeasureRequest {
  /// Like the job's payload, but of its settings only RunnerInfo::encoding.
  const Json& job;
  const Split& split;
  const PlannedModel& model;
  bool tuned = true;     // An untuned model seldom ends an answer early.
  bool preview = false;  // Only then is Lengths::cuts read.
};

struct Lengths {
  /// For each item of the objective, or each thing that is evaluated. They may
  /// be estimates.
  std::vector<TokenCounts> tokens;
  std::vector<TokenCounts> encoder_tokens;  // With JobDraft::encoder_shape.
  size_t at_once = 0;  // How many an evaluation holds in memory; 0 for all.
  /// How often each thing happens, such as "texts are cut".
  std::map<std::string, size_t> cuts;
};

}  // namespace ablate

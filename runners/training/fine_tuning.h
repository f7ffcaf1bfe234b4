#pragma once

// The settings and the steps that every runner of a pretrained model has.

#include <filesystem>

#include "model_zoo/tuning/tuned_model.h"
#include "runners/planning/settings.h"
#include "runners/training/trainer.h"

namespace ablate {

SettingTable fine_tuning_settings();

/// Fills in the defaults that depend on other settings.
void derive_fine_tuning_defaults(Json& settings);

/// The settings that decide a training, spelled so that equal trainings have
/// equal settings. `targets` becomes the model's own `modules`.
Json canonical_training_settings(const Json& settings,
                                 const SettingTable& table,
                                 const std::vector<std::string>& modules);

/// Those that say how a job is run and leave its result alone. They belong at
/// the top of its payload, and not in its key.
Json execution_settings(const Json& settings);

Placement placement_of(const Json& job);

AdapterOptions adapter_options_in(const Json& training_settings);

/// One attempt of a job.
struct Attempt {
  Json job;  // The content of $ABLATE_JOB.
  std::filesystem::path folder;
  const EventWriter& events;
};

/// Reports `facts` with those of the device and the library.
void report_facts(const Attempt& attempt, const Placement& placement,
                  Json facts);

/// Trains the model as the job's settings say, resuming if it can, and leaves
/// only each epoch's trained weights in the attempt's folder.
void fine_tune(const Attempt& attempt, CausalModel& model,
               const Objective& objective, Json facts);

struct Epoch {
  std::int64_t number = 0;  // From 1.
  std::int64_t step = 0;
  std::filesystem::path weights;  // For load_for_inference.
};

/// What fine_tune left in a folder, in order.
std::vector<Epoch> epochs_in(const std::filesystem::path& folder);

}  // namespace ablate

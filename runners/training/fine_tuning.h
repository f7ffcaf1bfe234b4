#pragma once

// The settings and the steps that every runner of a pretrained model has.

#include <filesystem>

#include "model_zoo/families/causal_model.h"
#include "runners/planning/settings.h"
#include "runners/training/trainer.h"

namespace ablate {

constexpr auto kUntuned = "none";

SettingTable fine_tuning_settings();

/// Fills in the defaults that depend on other settings.
void derive_fine_tuning_defaults(Json& settings);

/// The settings that decide a training, spelled so that equal trainings have
/// equal settings. `targets` becomes the model's own `modules`.
Json canonical_training_settings(const Json& settings,
                                 const SettingTable& table,
                                 const std::vector<std::string>& modules);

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

/// Trains adapters on the model as the job's settings say, resuming if it can,
/// and leaves only their weights in the attempt's folder.
void fine_tune(const Attempt& attempt, CausalModel& model,
               const Objective& objective, Json facts);

/// Applies what fine_tune left in a folder.
void load_fine_tuning(const std::filesystem::path& folder, CausalModel& model);

}  // namespace ablate

#pragma once

// The settings that every runner of a pretrained model has.

#include "model_zoo/tuning/tuned_model.h"
#include "runners/kit/planning/settings.h"

namespace ablate {

SettingTable fine_tuning_settings();

/// The same for a runner that validates as it trains, and by default trains
/// every weight.
SettingTable validated_tuning_settings();

/// The rate that suits the adapter, where the table gives none.
double usual_rate(const Json& settings);

/// For the setting `adapter`: the adapters, and these other choices.
Rule adapter_or(const std::vector<std::string>& others);

/// Fills in the defaults that depend on other settings, and refuses settings
/// that cannot go together. `given` are those that the study gave.
void resolve_tuning_settings(const Json& given, Json& settings);

/// Checks that the adapter in a training's key fits the `modules` there, which
/// are among those of `shapes`. Adds what else it needs to know of them.
void fit_adapter(const std::vector<Architecture>& shapes, Json& settings);

/// As placement_of(), without the device.
Placement precision_in(const Json& settings);

/// Gives `attention_dropout` its default, which depends on the model.
void derive_attention_dropout(const Architecture& shape, Json& settings);

Placement placement_of(const Json& job);

/// From the settings in a training's key.
AdapterOptions adapter_options_in(const Json& training_settings);

inline std::filesystem::path model_folder_of(const Json& job) {
  return job.at("model").get<std::string>();
}

}  // namespace ablate

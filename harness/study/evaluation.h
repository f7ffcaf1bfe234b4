#pragma once

#include "harness/study/study.h"

namespace ablate {

/// Reads `evaluate`, once the command, the settings and the axes are known.
void read_evaluation(Study& study);

/// Whether the setting at this dotted path is kept from the training.
bool is_evaluations_own(const Study& study, std::string_view path);

/// A map of settings, less those that are kept from the training.
Yaml settings_for_training(const Study& study, Yaml settings);

}  // namespace ablate

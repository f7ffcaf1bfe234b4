#pragma once

// What config.json says of layers that attend within a sliding window, and of
// those that attend to everything.

#include <functional>
#include <vector>

#include "model_zoo/hub/config_file.h"

namespace ablate {

/// Whether each layer slides: by `layer_types`, or without that by `usual`.
std::vector<bool> sliding_layers(
    const ConfigFile& config, std::int64_t layers,
    const std::function<bool(std::int64_t)>& usual);

/// The rotary frequencies of the layers that slide, or of the others, in a
/// model that has two sets. Older files give the base under `theta_key`.
std::vector<float> frequencies_by_layer_type(const ConfigFile& config,
                                             bool sliding,
                                             const std::string& theta_key,
                                             double usual_theta,
                                             std::int64_t head_size);

}  // namespace ablate

#pragma once

#include <filesystem>
#include <memory>

#include "model_zoo/families/architecture.h"
#include "model_zoo/families/causal_model.h"
#include "model_zoo/hub/config_file.h"

namespace ablate {

/// Throws InputError if the model is not one that Ablate can run.
Architecture read_architecture(const std::filesystem::path& folder);

/// `weights` is a safetensors file to use in place of the folder's own.
std::unique_ptr<CausalModel> load_model(
    const std::filesystem::path& folder, const Placement& placement,
    const std::filesystem::path& weights = {});

}  // namespace ablate

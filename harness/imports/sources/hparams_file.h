#pragma once

#include <filesystem>

#include "common/json.h"

namespace ablate::imports {

/// The settings in Lightning's hparams.yaml. What Python saved as an object of
/// some class is passed over. Throws InputError.
Json read_hparams_file(const std::filesystem::path& file);

}  // namespace ablate::imports

#pragma once

#include <filesystem>
#include <set>

#include "model_zoo/blocks/architecture.h"

namespace ablate {

/// Throws InputError if the checkpoint is of no known family, and then suggests
/// only the families of these kinds.
void require_known_family(const std::filesystem::path& folder,
                          const std::set<ModelKind>& kinds);

}  // namespace ablate

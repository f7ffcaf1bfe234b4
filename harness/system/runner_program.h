#pragma once

// Under the launcher, ablate-runner is built only when something first needs
// it, since it takes libtorch.

#include <filesystem>

namespace ablate {

/// Whether the launcher has yet to build it.
bool runner_awaits_building();

/// Has the launcher build it first if need be, which takes minutes. Throws if
/// that fails.
std::filesystem::path runner_program();

}  // namespace ablate

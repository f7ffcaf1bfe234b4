#pragma once

namespace ablate {

/// Sets this process's allocators up for steps that free and allocate the same
/// large tensors again and again. Call it before any tensor is made.
void reuse_freed_memory();

/// Gives what they have gathered back to the system, and to a GPU's driver.
void return_freed_memory();

}  // namespace ablate

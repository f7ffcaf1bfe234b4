#pragma once

#include <deque>
#include <string>
#include <vector>

#include "model_zoo/adapters/adapter_kind.h"

namespace ablate {

std::vector<std::string> adapter_names();

/// Null if no adapter has that name, as with `full` and `none`.
const AdapterKind* find_adapter(const std::string& name);

/// Throws InputError instead.
const AdapterKind& adapter_named(const std::string& name);

/// Adapts the chosen modules, leaving their output as it was. One seed gives
/// every kind that starts at random the same start, on every device.
Parameters attach_adapters(std::deque<Linear>& linears,
                           const AdapterOptions& options, std::uint64_t seed);

/// What must be saved of them.
NamedTensors tensors_to_save(const Parameters& parameters);

/// Attaches adapters that have the saved values, for inference.
void restore_adapters(std::deque<Linear>& linears,
                      const AdapterOptions& options, const NamedTensors& saved);

}  // namespace ablate

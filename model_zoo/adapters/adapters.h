#pragma once

#include <deque>
#include <string>
#include <vector>

#include "model_zoo/layers/linear.h"
#include "model_zoo/weights/weights.h"
#include "schema/json.h"

namespace ablate {

struct AdapterOptions {
  std::string kind = "lora";
  std::int64_t rank = 8;
  double alpha = 16;
  double dropout = 0;
  double lr_ratio = 1;  // How much faster B learns than A, under LoRA+.
  std::vector<std::string> modules;  // Those to adapt, named within a layer.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AdapterOptions, kind, rank, alpha, dropout,
                                   lr_ratio, modules)

std::vector<std::string> adapter_names();
bool uses_lr_ratio(const std::string& kind);

/// Adapts the chosen modules, leaving their output as it was. One seed gives
/// every kind the same starting point, on every device.
Parameters attach_adapters(std::deque<Linear>& linears,
                           const AdapterOptions& options, std::uint64_t seed);

/// Attaches adapters that have the trained values, for inference.
void restore_adapters(std::deque<Linear>& linears,
                      const AdapterOptions& options,
                      const NamedTensors& trained);

}  // namespace ablate

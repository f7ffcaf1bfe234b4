#pragma once

#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "model_zoo/layers/linear.h"

namespace ablate {

struct AdapterOptions {
  std::string kind = "lora";
  std::int64_t rank = 8;
  double alpha = 16;
  double dropout = 0;
  double lr_ratio = 1;  // How much faster B learns than A, under LoRA+.
  std::vector<std::string> modules;  // The ends of the paths to adapt.
};

/// An fp32 tensor that training changes.
struct Parameter {
  std::string name;  // As in PEFT's adapter_model.safetensors.
  at::Tensor value;
  double rate_factor = 1;
};
using Parameters = std::vector<Parameter>;

std::vector<std::string> adapter_names();
bool uses_lr_ratio(const std::string& kind);

/// Adapts the chosen modules, leaving their output as it was. One seed gives
/// every kind the same starting point, on every device.
Parameters attach_adapters(std::deque<Linear>& linears,
                           const AdapterOptions& options, std::uint64_t seed);

void save_adapters(const std::filesystem::path& file,
                   const AdapterOptions& options, const Parameters& parameters);

/// Applies what save_adapters wrote, for inference.
void load_adapters(const std::filesystem::path& file,
                   std::deque<Linear>& linears);

}  // namespace ablate

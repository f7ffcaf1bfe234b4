#pragma once

#include <ATen/core/Tensor.h>

#include <filesystem>
#include <map>
#include <string>

namespace ablate {

using NamedTensors = std::map<std::string, at::Tensor>;

struct TensorFile {
  NamedTensors tensors;
  std::map<std::string, std::string> metadata;
};

/// Maps the file: its tensors are read-only, cost no memory until they are
/// used, and share their pages with other processes. Throws InputError if the
/// file is damaged or cut short.
TensorFile read_safetensors(const std::filesystem::path& path);

/// Replaces the file atomically.
void write_safetensors(const std::filesystem::path& path,
                       const TensorFile& file);

}  // namespace ablate

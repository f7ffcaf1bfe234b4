#pragma once

#include <filesystem>
#include <string>

#include "model_zoo/weights/precision.h"
#include "model_zoo/weights/safetensors.h"

namespace ablate {

/// A checkpoint's frozen tensors, from one file or from shards.
class Weights {
 public:
  Weights(const std::filesystem::path& folder, const Placement& placement);

  bool contains(const std::string& name) const {
    return tensors_.contains(name);
  }

  /// Stays mapped if the file already has it in the wanted type. Throws
  /// InputError if it is missing or has another shape.
  at::Tensor get(const std::string& name, at::IntArrayRef shape) const;

  std::int64_t stored_bytes() const;

  /// The type of the largest tensor, and so of nearly all the bytes.
  c10::ScalarType stored_type() const;

  const Placement& placement() const { return placement_; }

 private:
  std::filesystem::path folder_;
  Placement placement_;
  NamedTensors tensors_;
};

}  // namespace ablate

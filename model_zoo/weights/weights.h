#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model_zoo/weights/precision.h"
#include "model_zoo/weights/safetensors.h"

namespace ablate {

/// An fp32 tensor that training changes.
struct Parameter {
  std::string name;  // As in the checkpoint, or in PEFT's file for an adapter.
  at::Tensor value;
  double rate_factor = 1;
};
using Parameters = std::vector<Parameter>;

/// A checkpoint's tensors, from one file or from shards.
class Weights {
 public:
  /// `source` is a checkpoint's folder, or one safetensors file.
  Weights(const std::filesystem::path& source, const Placement& placement);

  bool contains(const std::string& name) const {
    return stored_.contains(name);
  }

  /// In the placement's type, except that a CPU leaves 16-bit weights mapped as
  /// they are for fp32, since layers widen them exactly. Throws InputError if
  /// the tensor is missing or has another shape.
  at::Tensor get(const std::string& name, at::IntArrayRef shape);

  /// Each tensor that get() gave out.
  const NamedTensors& given() const { return given_; }

  /// Turns those tensors, wherever they are held, into trainable fp32 copies.
  Parameters unfreeze();

  std::int64_t stored_bytes() const;

  /// The type of the largest tensor, and so of nearly all the bytes.
  c10::ScalarType stored_type() const;

  const Placement& placement() const { return placement_; }

 private:
  std::filesystem::path source_;
  Placement placement_;
  NamedTensors stored_;
  NamedTensors given_;
};

/// The type in which get() gives out weights that are stored in another.
c10::ScalarType held_type(c10::ScalarType stored, const Placement& placement);

}  // namespace ablate

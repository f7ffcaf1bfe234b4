#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "model_zoo/layers/linear.h"
#include "model_zoo/weights/precision.h"
#include "model_zoo/weights/safetensors.h"

namespace ablate {

/// An fp32 tensor that training changes.
struct Parameter {
  std::string name;  // As in the checkpoint, or in PEFT's file for an adapter.
  at::Tensor value;
  double rate_factor = 1;
  /// Its first value, if the trained one means nothing without that.
  at::Tensor initial;
};
using Parameters = std::vector<Parameter>;

struct LinearForm {
  bool bias = false;
  bool transposed = false;  // Its matrix is stored as [in, out].
  bool quantizable = true;
};

/// A checkpoint's tensors, from one file or from shards.
class Weights {
 public:
  /// `source` is a checkpoint's folder, or one safetensors file.
  Weights(const std::filesystem::path& source, const Placement& placement);

  /// No checkpoint: every tensor is the model's own.
  explicit Weights(const Placement& placement) : placement_(placement) {}

  /// Gives each tensor the name that `renamed` returns; an empty one drops it.
  void rename(const std::function<std::string(std::string)>& renamed);

  /// Takes in the tensors of a second checkpoint.
  void merge(Weights other) { stored_.merge(other.stored_); }

  /// The tensors of `tuned`, a safetensors file or empty, stand in for those of
  /// the checkpoint. `seed` decides how the model's own tensors start.
  void start_from(const std::filesystem::path& tuned, std::uint64_t seed);

  bool contains(const std::string& name) const {
    return stored_.contains(name);
  }

  /// In the placement's type, except that a CPU leaves 16-bit weights mapped as
  /// they are for fp32, since layers widen them exactly. Throws InputError if
  /// the tensor is missing or has another shape.
  at::Tensor get(const std::string& name, at::IntArrayRef shape);

  /// A layer's projection, quantised if the placement says so. `path` is the
  /// module's in transformers, and the checkpoint's too unless `stored_as` is.
  Linear linear(const std::string& path, std::int64_t out, std::int64_t in,
                LinearForm form = {}, const std::string& stored_as = "");

  /// A tensor that the checkpoint need not have, and that is trained under
  /// every adapter. Without `initial`, it starts as transformers would start
  /// it. If it is `exact`, it stays in fp32.
  at::Tensor own(const std::string& name, at::IntArrayRef shape,
                 const at::Tensor& initial = {}, bool exact = false);

  /// As get(), for a tensor that is never trained.
  at::Tensor constant(const std::string& name, at::IntArrayRef shape);

  /// Each tensor that was given out. A quantised one is here as it is stored.
  const NamedTensors& given() const { return given_; }
  const std::set<std::string>& own_names() const { return own_; }

  /// Turns the model's own tensors, and the others if `all` is set, into
  /// trainable fp32 copies, wherever they are held.
  Parameters unfreeze(bool all);

  /// The type of the largest tensor, and so of nearly all the bytes.
  c10::ScalarType stored_type() const;

  const Placement& placement() const { return placement_; }

 private:
  const at::Tensor& source_of(const std::string& name) const;
  const at::Tensor& source_of(const std::string& name,
                              at::IntArrayRef shape) const;
  at::Tensor give(const std::string& name, at::IntArrayRef shape, bool exact);

  std::filesystem::path source_;
  Placement placement_;
  std::uint64_t seed_ = 0;
  NamedTensors stored_;
  NamedTensors tuned_;
  NamedTensors given_;
  std::set<std::string> own_;
  std::set<std::string> constants_;
};

/// The type in which get() gives out weights that are stored in another.
c10::ScalarType held_type(c10::ScalarType stored, const Placement& placement);

}  // namespace ablate

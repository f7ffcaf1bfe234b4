#pragma once

#include <functional>
#include <span>

#include "model_zoo/blocks/architecture.h"
#include "model_zoo/blocks/model.h"

namespace ablate {

/// Of rows [rows, size]. An empty one stands for no norm.
using Norm = std::function<at::Tensor(const at::Tensor&)>;

inline at::Tensor normed(const Norm& norm, const at::Tensor& x) {
  return norm ? norm(x) : x;
}

/// Those of one block of a layer.
struct Projections {
  std::vector<const Linear*> inputs;
  const Linear* output = nullptr;
};

/// A place among a model's modules, as transformers names them, from which a
/// family takes its weights.
class ModulePath {
 public:
  /// `prefix` is empty, or ends with a dot.
  explicit ModulePath(Model& model, std::string prefix = "")
      : model_(model), prefix_(std::move(prefix)) {}

  ModulePath operator/(const std::string& name) const;
  ModulePath operator/(std::int64_t number) const;

  Model& model() const { return model_; }
  std::string path_of(const std::string& name) const { return prefix_ + name; }

  /// The weight of an embedding or a head.
  at::Tensor table(const std::string& name, std::int64_t rows,
                   std::int64_t columns) const;

  Norm layer_norm(const std::string& name, std::int64_t size, double epsilon,
                  bool bias = true) const;

  /// `offset` is as in RmsNorm.
  Norm rms_norm(const std::string& name, std::int64_t size, double epsilon,
                bool offset = false) const;

  /// A layer's projections, for adapters to change, block by block. A block
  /// ends with the module whose target is "o" or "down".
  std::vector<Projections> projections(
      std::span<const ModuleShape> modules,
      const std::function<LinearForm(const ModuleShape&)>& form_of) const;
  std::vector<Projections> projections(std::span<const ModuleShape> modules,
                                       LinearForm form = {}) const;

 private:
  Model& model_;
  std::string prefix_;
};

}  // namespace ablate

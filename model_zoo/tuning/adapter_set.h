#pragma once

#include <span>

#include "model_zoo/tuning/tuned_model.h"

namespace ablate {

/// Several trained adapters on one model, for inference. The rows of a batch
/// may belong to any of them, and share one pass over the frozen weights.
class AdapterSet {
 public:
  /// Whether adapters of this kind can share a pass, and gain by it.
  static bool suits(const AdapterOptions& options, const Placement& placement);

  /// Attaches what save_tuning wrote in each file, to a model with no adapter
  /// and no trained weights of its own. The model is of no use after this goes.
  AdapterSet(Model& model, std::span<const std::filesystem::path> tuned);
  AdapterSet(const AdapterSet&) = delete;
  AdapterSet& operator=(const AdapterSet&) = delete;

  size_t size() const { return size_; }

  /// Starts to describe the next batch.
  void clear_rows() { stretches_.clear(); }

  /// The batch's next `rows` are that adapter's, and `wanted` of them are.
  void add_rows(size_t adapter, size_t rows, size_t wanted);

 private:
  class ByRow;

  struct Stretch {
    size_t adapter = 0;
    std::int64_t rows = 0;
    std::int64_t wanted = 0;
  };

  size_t size_;
  std::vector<Stretch> stretches_;
};

}  // namespace ablate

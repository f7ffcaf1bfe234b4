#pragma once

// What training changes of a model: an adapter, or all of its weights.

#include <algorithm>
#include <filesystem>
#include <memory>

#include "model_zoo/adapters/adapters.h"
#include "model_zoo/families/family.h"

namespace ablate {

/// The kinds of "adapter" that train nothing, and every weight.
constexpr auto kUntuned = "none";
constexpr auto kFullTuning = "full";

inline ProjectionShape projection_of(const ModuleShape& module) {
  return {module.out, module.in,
          std::ranges::count(module.targets, "down") > 0};
}

/// Unfreezes the model, or attaches the adapter and unfreezes only what the
/// checkpoint lacks.
Parameters make_trainable(Model& model, const AdapterOptions& options,
                          std::uint64_t seed);

void save_tuning(const std::filesystem::path& file,
                 const AdapterOptions& options, const Parameters& parameters,
                 std::int64_t step, double score = 0);

/// What save_tuning wrote.
struct Tuning {
  explicit Tuning(const std::filesystem::path& file);

  AdapterOptions options;
  std::int64_t step = 0;
  double score = 0;  // On validation, if that chose this step.
  NamedTensors tensors;
};

// Below, `tuned` is what save_tuning wrote, or empty for the untuned model.

/// Attaches its adapter, if it has one, to a model that was loaded with it.
void restore_tuning(Model& model, const std::filesystem::path& tuned);

/// The same, with the adapter merged where that is exact.
void prepare_for_inference(Model& model, const std::filesystem::path& tuned);

std::unique_ptr<CausalModel> load_for_inference(
    const ModelParts& parts, const Placement& placement,
    const std::filesystem::path& tuned);

}  // namespace ablate

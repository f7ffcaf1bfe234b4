#pragma once

// What training changes of a model: an adapter, or all of its weights.

#include <filesystem>
#include <memory>

#include "model_zoo/adapters/adapters.h"
#include "model_zoo/families/family.h"

namespace ablate {

/// The kinds of "adapter" that train nothing, and every weight.
constexpr auto kUntuned = "none";
constexpr auto kFullTuning = "full";

/// Attaches the adapter, or unfreezes the model.
Parameters make_trainable(CausalModel& model, const AdapterOptions& options,
                          std::uint64_t seed);

void save_tuning(const std::filesystem::path& file,
                 const AdapterOptions& options, const Parameters& parameters,
                 std::int64_t step);

/// What save_tuning wrote.
struct Tuning {
  explicit Tuning(const std::filesystem::path& file);

  AdapterOptions options;
  std::int64_t step = 0;
  NamedTensors tensors;
};

/// `tuned` is what save_tuning wrote, or empty for the untuned model.
std::unique_ptr<CausalModel> load_for_inference(
    const std::filesystem::path& model_folder, const Placement& placement,
    const std::filesystem::path& tuned);

}  // namespace ablate

#include "runners/planning/costs.h"

#include <algorithm>

namespace ablate {
namespace {

constexpr double kProgramBytes = 300e6;

/// Decoding waits on memory, so its tokens take longer than a prompt's.
constexpr double kDecodingSlowdown = 4;

double real(std::int64_t count) { return static_cast<double>(count); }

double width_of(c10::ScalarType type) {
  return static_cast<double>(c10::elementSize(type));
}

double parameter_count(const PlannedModel& model) {
  return real(model.stored_bytes) / width_of(model.stored_type);
}

/// While a checkpoint is converted, its mapped file is resident too.
Cost cost_of(const PlannedModel& model, c10::ScalarType type,
             double working_bytes, double token_passes) {
  const double parameters = parameter_count(model);
  const double loading =
      type == model.stored_type ? 0 : real(model.stored_bytes);
  return {
      static_cast<std::int64_t>(kProgramBytes + (parameters * width_of(type)) +
                                std::max(loading, working_bytes)),
      2 * parameters * token_passes / 1e12};
}

}  // namespace

Cost training_cost(const PlannedModel& model, c10::ScalarType type,
                   const AdapterOptions& adapter, const TokenCounts& at_once,
                   const TokenCounts& in_all) {
  const auto& shape = model.architecture;
  double kept_per_token = 0;  // For backward, in one layer.
  double trainable = 0;
  for (const auto& module : shape.modules) {
    kept_per_token += real(module.in + module.out);
    if (std::ranges::count(adapter.modules, module.name) == 0) continue;
    trainable += real(adapter.rank * (module.in + module.out));
    if (adapter.kind == "dora") kept_per_token += real(module.out);
    if (adapter.dropout > 0) kept_per_token += 2 * real(module.in);
  }
  // Values, gradients, two moments, and a checkpoint's copy of three of them.
  const double state = 7 * trainable * real(shape.layers);
  const double activations = at_once.read * kept_per_token * real(shape.layers);
  const double logits = 3 * at_once.written * real(shape.vocabulary);
  return cost_of(model, type, sizeof(float) * (state + activations + logits),
                 2 * in_all.read);
}

Cost generation_cost(const PlannedModel& model, c10::ScalarType type,
                     bool adapted, const TokenCounts& at_once,
                     const TokenCounts& in_all) {
  const auto& shape = model.architecture;
  const double cache = at_once.read * width_of(type) * 2 *
                       real(shape.layers * shape.key_heads * shape.head_size);
  const double activations =
      std::min(at_once.read, 4096.0) * sizeof(float) * 16 * real(shape.hidden);
  const bool copies_mapped_weights =
      adapted && type == at::kFloat && model.stored_type == at::kFloat;
  return cost_of(model, type,
                 cache + activations +
                     (copies_mapped_weights ? real(model.stored_bytes) : 0),
                 in_all.read + (kDecodingSlowdown * in_all.written));
}

}  // namespace ablate

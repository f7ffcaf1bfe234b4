#pragma once

#include <c10/core/ScalarType.h>

#include <cstdint>
#include <string>
#include <vector>

namespace ablate {

struct ModuleShape {
  std::string name;  // Within a layer, as in transformers.
  std::int64_t out = 0;
  std::int64_t in = 0;
  std::vector<std::string> targets;  // Those of kTargets that mean it.
  bool quantizable = true;
};

/// The names by which a study chooses modules, whatever the family.
inline const std::vector<std::string> kTargets{"q",    "k",  "v",   "o",
                                               "gate", "up", "down"};

enum class ModelKind { kDecoder, kEncoder, kEncoderDecoder };

/// What config.json alone tells of a model: of its decoder, if it has both.
struct Architecture {
  ModelKind kind = ModelKind::kDecoder;
  std::int64_t layers = 0;
  std::int64_t hidden = 0;
  std::int64_t heads = 0;
  std::int64_t key_heads = 0;
  std::int64_t head_size = 0;
  std::int64_t vocabulary = 0;
  std::int64_t positions = 0;
  bool tied_head = false;
  std::vector<ModuleShape> modules;
  c10::ScalarType stored_type = c10::kFloat;
  bool post_norm = false;  // Each layer's output is normed.
  /// Whether it is usually tuned with dropout on its attention weights.
  bool drops_attention = false;

  /// These two count matrices; vectors are a thousandth of a model.
  std::int64_t layer_parameters() const {
    std::int64_t count = 0;
    for (const auto& module : modules) count += layers * module.out * module.in;
    return count;
  }
  std::int64_t parameters() const {
    return layer_parameters() + ((tied_head ? 1 : 2) * vocabulary * hidden);
  }
};

}  // namespace ablate

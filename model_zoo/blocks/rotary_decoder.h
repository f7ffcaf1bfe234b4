#pragma once

// Llama's plan, which most decoders share: RMS norms, rotary positions and a
// gated feed-forward block.

#include <set>

#include "model_zoo/blocks/design.h"

namespace ablate {

/// A family's values for the keys that config.json leaves out, which are those
/// of transformers.
struct RotaryDefaults {
  std::int64_t layers = 32;
  std::int64_t hidden = 4096;
  std::int64_t inner = 0;
  std::int64_t heads = 32;
  std::int64_t key_heads = 0;  // Zero for as many as `heads`.
  std::int64_t head_size = 0;  // Zero for hidden / heads.
  std::int64_t vocabulary = 32000;
  std::int64_t positions = 0;
  bool tied_head = false;
  Nonlinearity activation = Nonlinearity::kSilu;
  double norm_epsilon = 1e-6;
  double rope_theta = 1e4;
};

struct RotaryDecoder {
  RotaryDecoder(const ConfigFile& config, const RotaryDefaults& defaults);

  /// Gives `sliding_window` to the layers that `layer_types` says slide, or
  /// without that key, to those for which `usually_slides` holds. A window of
  /// null means none, and one that is absent means `usual_window`.
  void read_windows(const ConfigFile& config, std::int64_t usual_window,
                    const std::function<bool(std::int64_t)>& usually_slides);

  /// Honours `attention_bias` and `mlp_bias`.
  void read_biases(const ConfigFile& config);

  ModelDesign design(std::string class_name) const;
  DecoderParts operator()(const ModulePath& path) const;

  Architecture shape;
  Nonlinearity activation;
  double norm_epsilon;
  std::vector<float> frequencies;
  std::vector<bool> slides;  // For each layer.
  std::int64_t window = kNoWindow;
  std::set<std::string> biased;  // Of kTargets.
  bool offset_norms = false;     // As in RmsNorm.
  bool head_norms = false;       // Of queries and keys.
  bool output_norms = false;     // After each block, as well as before it.
  double embedding_scale = 1;
  double logit_cap = 0;

  /// Changes the attention of the layer with this number.
  std::function<void(std::int64_t, SelfAttention&)> adjust;

 private:
  Layer layer(const ModulePath& path, std::int64_t number) const;
};

}  // namespace ablate

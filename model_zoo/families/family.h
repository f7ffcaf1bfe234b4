#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "model_zoo/blocks/architecture.h"
#include "model_zoo/blocks/causal_model.h"
#include "model_zoo/hub/config_file.h"

namespace ablate {

/// The size of each half of a model that starts from random weights.
struct ScratchSize {
  std::int64_t layers = 0;
  std::int64_t hidden = 0;
  std::int64_t heads = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScratchSize, layers, hidden, heads)

/// What a model is built from.
struct ModelParts {
  ModelParts(std::filesystem::path checkpoint)
      : folder(std::move(checkpoint)) {}

  std::filesystem::path folder;
  std::filesystem::path encoder;       // One to put before a GPT-2.
  std::optional<ScratchSize> scratch;  // For a BART, whose weights go unused.

  /// The config.json that transformers would need for the whole.
  Json config() const;
};

// Each throws InputError if the model is not one that Ablate can run.

/// Of the model that a config.json describes.
ModelDesign design_from(const ConfigFile& config);
ModelDesign read_design(const ModelParts& parts);

/// Of its decoder, if it has both halves.
Architecture read_architecture(const ModelParts& parts);

/// Empty for a decoder by itself.
std::optional<Architecture> read_encoder_architecture(const ModelParts& parts);

/// `tuned` and `seed` are as in Weights::start_from.
std::unique_ptr<CausalModel> load_model(const ModelParts& parts,
                                        const Placement& placement,
                                        const std::filesystem::path& tuned = {},
                                        std::uint64_t seed = 0);

/// Only the encoder, under the names that it has in the whole model.
std::unique_ptr<Model> load_encoder(const ModelParts& parts,
                                    const Placement& placement,
                                    const std::filesystem::path& tuned = {},
                                    std::uint64_t seed = 0);

}  // namespace ablate

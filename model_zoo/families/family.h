#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "model_zoo/families/causal_model.h"
#include "model_zoo/hub/config_file.h"
#include "model_zoo/weights/weights.h"

namespace ablate {

struct ModuleShape {
  std::string name;  // Within a layer, as in transformers.
  std::int64_t out = 0;
  std::int64_t in = 0;
  std::vector<std::string> targets;  // Those of kTargets that mean it.
};

/// The names by which a study chooses modules, whatever the family.
inline const std::vector<std::string> kTargets{"q",    "k",  "v",   "o",
                                               "gate", "up", "down"};

/// What config.json alone tells of a model.
struct Architecture {
  std::int64_t layers = 0;
  std::int64_t hidden = 0;
  std::int64_t heads = 0;
  std::int64_t key_heads = 0;
  std::int64_t head_size = 0;
  std::int64_t vocabulary = 0;
  std::int64_t positions = 0;
  bool tied_head = false;
  std::vector<ModuleShape> modules;
};

/// Throws InputError if the model is not one that Ablate can run.
Architecture read_architecture(const std::filesystem::path& folder);

std::unique_ptr<CausalModel> load_model(const std::filesystem::path& folder,
                                        const Placement& placement);

// Each family's file defines two functions, which family.cpp lists.

Architecture describe_gpt2(const ConfigFile& config);
std::unique_ptr<CausalModel> load_gpt2(const ConfigFile& config,
                                       const Weights& weights);

Architecture describe_llama(const ConfigFile& config);
std::unique_ptr<CausalModel> load_llama(const ConfigFile& config,
                                        const Weights& weights);

}  // namespace ablate

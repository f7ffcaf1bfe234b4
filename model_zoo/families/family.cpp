#include "model_zoo/families/family.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model_zoo/table.h"

namespace ablate {
namespace {

struct Family {
  std::string_view name;  // The model_type of config.json.
  Architecture (*describe)(const ConfigFile&);
  std::unique_ptr<CausalModel> (*load)(const ConfigFile&, const Weights&);
};

constexpr Family kFamilies[] = {
    {"gpt2", describe_gpt2, load_gpt2},
    {"llama", describe_llama, load_llama},
};

const Family& family_of(const ConfigFile& config) {
  const auto type = config.text("model_type", "");
  const auto* family = std::ranges::find(kFamilies, type, &Family::name);
  if (family == std::end(kFamilies)) {
    throw InputError(fmt::format(
        "the architecture '{}' is not supported; choose a model whose "
        "model_type is one of {}",
        type, fmt::join(names_in(kFamilies), ", ")));
  }
  if (!config.value("quantization_config").is_null()) {
    throw InputError(
        "quantised checkpoints are not supported; choose the model that this "
        "one was made from");
  }
  return *family;
}

}  // namespace

Architecture read_architecture(const std::filesystem::path& folder) {
  const ConfigFile config(folder / "config.json");
  return family_of(config).describe(config);
}

std::unique_ptr<CausalModel> load_model(const std::filesystem::path& folder,
                                        const Placement& placement) {
  const ConfigFile config(folder / "config.json");
  const auto& family = family_of(config);
  return family.load(config, Weights(folder, placement));
}

}  // namespace ablate

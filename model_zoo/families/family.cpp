#include "model_zoo/families/family.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model_zoo/families/families.h"
#include "model_zoo/table.h"

namespace ablate {
namespace {

struct Family {
  std::string_view name;  // The model_type of config.json.
  Architecture (*describe)(const ConfigFile&);
  std::unique_ptr<CausalModel> (*load)(const ConfigFile&, Weights);
};

template <RotaryDesign (*Design)(const ConfigFile&)>
constexpr Family rotary_family(std::string_view name) {
  return {name, [](const ConfigFile& config) { return Design(config).shape; },
          [](const ConfigFile& config, Weights weights) {
            return load_rotary_decoder(Design(config), std::move(weights));
          }};
}

constexpr Family kFamilies[] = {
    rotary_family<design_gemma>("gemma"),
    {"gpt2", describe_gpt2, load_gpt2},
    rotary_family<design_llama>("llama"),
    rotary_family<design_mistral>("mistral"),
    rotary_family<design_qwen2>("qwen2"),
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
  auto architecture = family_of(config).describe(config);
  const auto type = config.text("dtype", config.text("torch_dtype", ""));
  if (type == "bfloat16") architecture.stored_type = c10::kBFloat16;
  if (type == "float16") architecture.stored_type = c10::kHalf;
  return architecture;
}

std::unique_ptr<CausalModel> load_model(const std::filesystem::path& folder,
                                        const Placement& placement,
                                        const std::filesystem::path& weights) {
  const ConfigFile config(folder / "config.json");
  const auto& family = family_of(config);
  return family.load(config,
                     Weights(weights.empty() ? folder : weights, placement));
}

}  // namespace ablate

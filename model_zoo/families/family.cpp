#include "model_zoo/families/family.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/errors.h"
#include "model_zoo/families/families.h"
#include "model_zoo/families/family_choice.h"

namespace ablate {
namespace {

struct Family {
  std::string_view name;  // The model_type of config.json.
  ModelDesign (*design)(const ConfigFile&);
};

#define ABLATE_FAMILY_ROW(model_type, function) {model_type, function},
constexpr Family kFamilies[] = {ABLATE_FAMILIES(ABLATE_FAMILY_ROW)};
#undef ABLATE_FAMILY_ROW

/// By the family's default configuration.
ModelKind kind_of_family(const Family& family) {
  const auto design = family.design(ConfigFile(std::filesystem::path()));
  if (!design.decoder) return ModelKind::kEncoder;
  return design.encoder ? ModelKind::kEncoderDecoder : ModelKind::kDecoder;
}

/// A refusal suggests the families of these kinds, or else all.
const Family& family_of(const ConfigFile& config,
                        const std::set<ModelKind>& kinds = {}) {
  const auto type = config.text("model_type", "");
  const auto* family = std::ranges::find(kFamilies, type, &Family::name);
  if (family == std::end(kFamilies)) {
    std::vector<std::string_view> names;
    for (const auto& other : kFamilies) {
      if (kinds.empty() || kinds.contains(kind_of_family(other)))
        names.push_back(other.name);
    }
    throw InputError(fmt::format(
        "the architecture '{}' is not supported; choose a model whose "
        "model_type is one of {}. To study this one, give a script that "
        "trains it as the study's `command`, in place of `runner`",
        type, fmt::join(names, ", ")));
  }
  if (!config.value("quantization_config").is_null()) {
    throw InputError(
        "quantised checkpoints are not supported; choose the model that this "
        "one was made from");
  }
  return *family;
}

ConfigFile config_in(const std::filesystem::path& folder) {
  return ConfigFile(folder / "config.json");
}

ConfigFile config_of(const ModelParts& parts) {
  auto config = config_in(parts.folder);
  if (!parts.scratch) return config;
  if (family_of(config).name != "bart") {
    throw InputError(
        "a model from scratch takes its plan and tokenizer from a BART, such "
        "as facebook/bart-base");
  }
  const auto [layers, hidden, heads] = *parts.scratch;
  return config.with(bart_sizes(layers, hidden, heads));
}

Weights weights_of(const ModelParts& parts, const ModelDesign& design,
                   const Placement& placement) {
  auto weights =
      parts.scratch ? Weights(placement) : Weights(parts.folder, placement);
  weights.rename(design.rename);
  return weights;
}

/// Of an encoder that comes from a checkpoint of its own.
Weights encoder_weights(const ModelParts& parts, const ModelDesign& whole,
                        const Placement& placement) {
  Weights weights(parts.encoder, placement);
  weights.rename(
      encoder_names(*read_design(parts.encoder).encoder, whole.encoder->path));
  return weights;
}

}  // namespace

void require_known_family(const std::filesystem::path& folder,
                          const std::set<ModelKind>& kinds) {
  family_of(config_in(folder), kinds);
}

ModelDesign design_from(const ConfigFile& config) {
  auto design = family_of(config).design(config);
  const auto name = config.text("dtype", config.text("torch_dtype", ""));
  auto type = c10::kFloat;
  if (name == "bfloat16") type = c10::kBFloat16;
  if (name == "float16") type = c10::kHalf;
  if (design.encoder) design.encoder->shape.stored_type = type;
  if (design.decoder) design.decoder->shape.stored_type = type;
  return design;
}

ModelDesign read_design(const ModelParts& parts) {
  const auto config = config_of(parts);
  auto design = design_from(config);
  if (parts.encoder.empty()) return design;
  const auto other = design_from(config_in(parts.encoder));
  if (family_of(config).name != "gpt2" || other.decoder) {
    throw InputError(
        "with an encoder, such as a BERT, the model must be a GPT-2");
  }
  auto whole = design_gpt2_behind(*other.encoder, config);
  whole.decoder->shape = design.decoder->shape;
  return whole;
}

Json ModelParts::config() const {
  auto own = read_design(*this).own_config.value_or(config_of(*this).json());
  if (encoder.empty()) return own;
  own.update({{"is_decoder", true}, {"add_cross_attention", true}});
  return {{"model_type", "encoder-decoder"},
          {"is_encoder_decoder", true},
          {"encoder", config_in(encoder).json()},
          {"decoder", own}};
}

Architecture read_architecture(const ModelParts& parts) {
  const auto design = read_design(parts);
  return design.decoder ? design.decoder->shape : design.encoder->shape;
}

std::optional<Architecture> read_encoder_architecture(const ModelParts& parts) {
  const auto encoder = read_design(parts).encoder;
  return encoder ? std::optional(encoder->shape) : std::nullopt;
}

std::unique_ptr<CausalModel> load_model(const ModelParts& parts,
                                        const Placement& placement,
                                        const std::filesystem::path& tuned,
                                        std::uint64_t seed) {
  const auto design = read_design(parts);
  if (!design.decoder) config_of(parts).refuse("this model writes no text");
  auto weights = weights_of(parts, design, placement);
  if (!parts.encoder.empty()) {
    weights.merge(encoder_weights(parts, design, placement));
  }
  weights.start_from(tuned, seed);
  return std::make_unique<CausalModel>(std::move(weights), design);
}

std::unique_ptr<Model> load_encoder(const ModelParts& parts,
                                    const Placement& placement,
                                    const std::filesystem::path& tuned,
                                    std::uint64_t seed) {
  const auto design = read_design(parts);
  if (!design.encoder) config_of(parts).refuse("this model has no encoder");
  auto weights = parts.encoder.empty()
                     ? weights_of(parts, design, placement)
                     : encoder_weights(parts, design, placement);
  weights.start_from(tuned, seed);
  auto model = std::make_unique<Model>(std::move(weights));
  model->add_encoder(*design.encoder);
  return model;
}

}  // namespace ablate

#include "model_zoo/tuning/tuned_model.h"

namespace ablate {

Parameters make_trainable(CausalModel& model, const AdapterOptions& options,
                          std::uint64_t seed) {
  return options.kind == kFullTuning
             ? model.weights().unfreeze()
             : attach_adapters(model.linears(), options, seed);
}

void save_tuning(const std::filesystem::path& file,
                 const AdapterOptions& options, const Parameters& parameters,
                 std::int64_t step) {
  TensorFile saved{.metadata = {{"format", "pt"},
                                {"ablate", to_text(options)},
                                {"step", std::to_string(step)}}};
  for (const auto& parameter : parameters) {
    saved.tensors[parameter.name] = parameter.value;
  }
  write_safetensors(file, saved);
}

Tuning::Tuning(const std::filesystem::path& file) {
  auto saved = read_safetensors(file);
  Json::parse(saved.metadata.at("ablate")).get_to(options);
  step = std::stoll(saved.metadata.at("step"));
  tensors = std::move(saved.tensors);
}

std::unique_ptr<CausalModel> load_for_inference(
    const std::filesystem::path& model_folder, const Placement& placement,
    const std::filesystem::path& tuned) {
  if (tuned.empty()) return load_model(model_folder, placement);
  const Tuning tuning(tuned);
  if (tuning.options.kind == kFullTuning) {
    return load_model(model_folder, placement, tuned);
  }
  auto model = load_model(model_folder, placement);
  restore_adapters(model->linears(), tuning.options, tuning.tensors);
  for (auto& linear : model->linears()) linear.merge_if_exact();
  return model;
}

}  // namespace ablate

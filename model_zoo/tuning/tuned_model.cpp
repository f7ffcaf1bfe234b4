#include "model_zoo/tuning/tuned_model.h"

namespace ablate {

Parameters make_trainable(Model& model, const AdapterOptions& options,
                          std::uint64_t seed) {
  const bool full = options.kind == kFullTuning;
  auto parameters = model.weights().unfreeze(full);
  if (!full) {
    std::ranges::move(attach_adapters(model.linears(), options, seed),
                      std::back_inserter(parameters));
  }
  return parameters;
}

void save_tuning(const std::filesystem::path& file,
                 const AdapterOptions& options, const Parameters& parameters,
                 std::int64_t step, double score) {
  TensorFile saved{.metadata = {{"format", "pt"},
                                {"ablate", to_text(options)},
                                {"step", std::to_string(step)},
                                {"score", to_text(score)}}};
  saved.tensors = tensors_to_save(parameters);
  write_safetensors(file, saved);
}

Tuning::Tuning(const std::filesystem::path& file) {
  auto saved = read_safetensors(file);
  Json::parse(saved.metadata.at("ablate")).get_to(options);
  step = std::stoll(saved.metadata.at("step"));
  score = Json::parse(saved.metadata.at("score"));
  tensors = std::move(saved.tensors);
}

void restore_tuning(Model& model, const std::filesystem::path& tuned) {
  if (tuned.empty()) return;
  const Tuning tuning(tuned);
  if (tuning.options.kind == kFullTuning) return;
  restore_adapters(model.linears(), tuning.options, tuning.tensors);
}

void prepare_for_inference(Model& model, const std::filesystem::path& tuned) {
  restore_tuning(model, tuned);
  for (auto& linear : model.linears()) linear.merge_if_exact();
}

std::unique_ptr<CausalModel> load_for_inference(
    const ModelParts& parts, const Placement& placement,
    const std::filesystem::path& tuned) {
  auto model = load_model(parts, placement, tuned);
  prepare_for_inference(*model, tuned);
  return model;
}

}  // namespace ablate

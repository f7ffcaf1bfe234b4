#include "runners/kit/training/fine_tuning.h"

#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <torch/version.h>

#include "model_zoo/ops/self_check.h"
#include "runners/kit/training/checkpoints.h"

namespace ablate {
namespace {

TrainingOptions training_options_in(const Json& job) {
  const auto& settings = job.at("settings");
  return {.epochs = settings.at("epochs"),
          .batch = settings.at("batch"),
          .micro_batch = settings.at("micro_batch"),
          .lr = settings.at("lr"),
          .schedule = settings.at("schedule"),
          .warmup = settings.at("warmup"),
          .weight_decay = settings.at("weight_decay"),
          .clip = settings.at("clip"),
          .scale_loss = settings.at("precision") == "fp16",
          .seed = job.at("seed"),
          .checkpoint_seconds = job.at("checkpoint_seconds")};
}

Parameters parameters_for(const FineTuning& what, const AdapterOptions& adapter,
                          const TrainingOptions& options) {
  auto parameters = make_trainable(what.model, adapter, options.seed);
  const auto earlier =
      what.start.empty() ? NamedTensors() : Tuning(what.start).tensors;
  const at::NoGradGuard no_gradients;
  for (auto& [name, value, rate_factor, initial] : parameters) {
    if (earlier.contains(name)) value.copy_(earlier.at(name));
    for (const auto& [prefix, rate] : what.rates) {
      if (name.starts_with(prefix)) rate_factor = rate / options.lr;
    }
  }
  return parameters;
}

}  // namespace

void fine_tune(const Attempt& attempt, const FineTuning& what,
               const std::filesystem::path& result,
               const AfterStep& after_step) {
  const auto& settings = attempt.job.at("settings");
  auto options = training_options_in(attempt.job);
  options.curves = what.curves;
  options.save_memory = [&] {
    if (!what.model.recompute_more_layers()) return false;
    attempt.events.write(FactsEvent{
        {{"recomputed_share_of_layers", what.model.recomputed_share()}}});
    return true;
  };
  const auto adapter = adapter_options_in(settings);
  const auto parameters = parameters_for(what, adapter, options);
  if (attempt.job.at("gradient_checkpointing")) what.model.recompute_layers();
  what.model.set_dropout(settings.value("model_dropout", 0.0),
                         settings.value("attention_dropout", 0.0));
  Trainer trainer(parameters, what.objective, options, attempt.folder,
                  attempt.events);
  std::int64_t trainable = 0;
  for (const auto& parameter : parameters) trainable += parameter.value.numel();
  auto facts = what.facts;
  facts["trainable_parameters"] = trainable;
  facts["total_steps"] = trainer.total_steps();
  report_facts(attempt, what.model.placement(), std::move(facts));

  const auto save = [&](const std::filesystem::path& file, double score) {
    save_tuning(file, adapter, parameters, trainer.steps_done(), score);
  };
  // An attempt may have died between writing its result and exiting.
  if (!exists(result)) trainer.run([&] { after_step(trainer, save); });
  remove_checkpoints(attempt.folder);
}

void report_facts(const Attempt& attempt, const Placement& placement,
                  Json facts) {
  facts["device"] = placement.device.str();
  facts["threads"] = at::get_num_threads();
  facts["libtorch"] = TORCH_VERSION;
  if (is_emulated(placement)) facts["emulated_16_bit"] = true;
  if (const auto fault = check_cuda_forms(placement.type, placement.device);
      !fault.empty()) {
    facts["plain_gpu_path"] = true;
    facts["plain_gpu_path_cause"] = fault;
  }
  attempt.events.write(FactsEvent{std::move(facts)});
}

}  // namespace ablate

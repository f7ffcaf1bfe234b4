#include "runners/training/fine_tuning.h"

#include <ATen/Parallel.h>
#include <torch/version.h>

#include "model_zoo/families/family.h"
#include "runners/training/checkpoints.h"
#include "runners/training/schedule.h"

namespace ablate {
namespace {

constexpr auto kAdapterFile = "adapter_model.safetensors";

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

}  // namespace

SettingTable fine_tuning_settings() {
  auto adapters = adapter_names();
  adapters.insert(adapters.begin(), kUntuned);
  return {
      {"model", nullptr, some_text(), "a Hub id, or a checkpoint's folder"},
      {"revision", "main", some_text(), "a branch, tag or commit on the Hub"},
      {"precision", "fp32", one_of(precision_names()),
       "the type of frozen weights and activations", kBoth},
      {"adapter", "lora", one_of(adapters), "what is trained", kTraining},
      {"rank", 8, whole_number(1, 4096), "the rank of the update", kTraining},
      {"alpha", nullptr, or_absent(positive_number()),
       "the update is scaled by alpha / rank", kTraining},
      {"dropout", 0, number(0, 0.99), "dropout on the adapter's input",
       kTraining},
      {"targets", kTargets, list_of(one_of(kTargets)),
       "the projections to adapt"},
      {"lr", 2e-4, positive_number(), "the peak learning rate", kTraining},
      {"lr_ratio", 16, positive_number(),
       "how much faster B learns under lora_plus"},
      {"schedule", "linear", one_of(schedule_names()),
       "how the rate falls after warm-up", kTraining},
      {"warmup", 0, number(0, 1), "the share of steps that warm up", kTraining},
      {"weight_decay", 0, number(0, 100), "AdamW's decay of matrices",
       kTraining},
      {"clip", 1, number(0, 1e6), "the largest gradient norm; 0 for no limit",
       kTraining},
      {"epochs", 3, whole_number(1, 100'000), "passes over the training data",
       kTraining},
      {"batch", 8, whole_number(1, 65'536), "documents in a step", kTraining},
      {"micro_batch", 2, whole_number(1, 1024), "documents computed at once",
       kTraining},
      {"checkpoint_seconds", 120, number(0, 1e6),
       "the time between checkpoints"},
  };
}

void derive_fine_tuning_defaults(Json& settings) {
  settings.emplace("alpha", 2 * settings.at("rank").get<std::int64_t>());
  settings["micro_batch"] =
      std::min(settings.at("micro_batch"), settings.at("batch"));
}

Json canonical_training_settings(const Json& settings,
                                 const SettingTable& table,
                                 const std::vector<std::string>& modules) {
  auto canonical = settings_deciding(kTraining, settings, table);
  canonical["modules"] = modules;
  if (uses_lr_ratio(settings.at("adapter"))) {
    canonical["lr_ratio"] = settings.at("lr_ratio");
  }
  return canonical;
}

AdapterOptions adapter_options_in(const Json& training_settings) {
  return {.kind = training_settings.at("adapter"),
          .rank = training_settings.at("rank"),
          .alpha = training_settings.at("alpha"),
          .dropout = training_settings.at("dropout"),
          .lr_ratio = training_settings.value("lr_ratio", 1.0),
          .modules = training_settings.at("modules")};
}

void report_facts(const Attempt& attempt, const Placement& placement,
                  Json facts) {
  facts["device"] = placement.device.str();
  facts["threads"] = at::get_num_threads();
  facts["libtorch"] = TORCH_VERSION;
  if (is_emulated(placement)) facts["emulated_16_bit"] = true;
  attempt.events.write(FactsEvent{std::move(facts)});
}

void fine_tune(const Attempt& attempt, CausalModel& model,
               const Objective& objective, Json facts) {
  const auto options = training_options_in(attempt.job);
  const auto adapter = adapter_options_in(attempt.job.at("settings"));
  const auto parameters =
      attach_adapters(model.linears(), adapter, options.seed);
  Trainer trainer(parameters, objective, options, attempt.folder,
                  attempt.events);
  std::int64_t trainable = 0;
  for (const auto& parameter : parameters) trainable += parameter.value.numel();
  facts["trainable_parameters"] = trainable;
  facts["total_steps"] = trainer.total_steps();
  report_facts(attempt, model.placement(), std::move(facts));

  // An attempt may have died between writing its result and exiting.
  if (!std::filesystem::exists(attempt.folder / kAdapterFile)) {
    trainer.run();
    save_adapters(attempt.folder / kAdapterFile, adapter, parameters);
  }
  remove_checkpoints(attempt.folder);
}

void load_fine_tuning(const std::filesystem::path& folder, CausalModel& model) {
  load_adapters(folder / kAdapterFile, model.linears());
}

}  // namespace ablate

#include "runners/training/fine_tuning.h"

#include <ATen/Parallel.h>
#include <fmt/format.h>
#include <torch/version.h>

#include "runners/training/checkpoints.h"
#include "runners/training/schedule.h"

namespace ablate {
namespace {

std::filesystem::path epoch_file(const std::filesystem::path& folder,
                                 std::int64_t number) {
  return folder / fmt::format("epoch-{}.safetensors", number);
}

std::string true_or_false(const Json& value) {
  return value.is_boolean() ? "" : "must be true or false";
}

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
  adapters.emplace_back(kFullTuning);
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
      {"gradient_checkpointing", false, true_or_false,
       "whether layers are computed twice, to save memory"},
      {"device", "auto", one_of({"auto", "cpu", "cuda"}),
       "where a job computes"},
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
  if (settings.at("adapter") == kFullTuning) {
    for (const char* unused : {"rank", "alpha", "dropout"}) {
      canonical.erase(unused);
    }
    return canonical;
  }
  canonical["modules"] = modules;
  if (uses_lr_ratio(settings.at("adapter"))) {
    canonical["lr_ratio"] = settings.at("lr_ratio");
  }
  return canonical;
}

Json execution_settings(const Json& settings) {
  Json chosen;
  for (const char* name :
       {"checkpoint_seconds", "gradient_checkpointing", "device"}) {
    chosen[name] = settings.at(name);
  }
  return chosen;
}

Placement placement_of(const Json& job) {
  return placement_for(job.at("settings").at("precision"), job.at("device"));
}

AdapterOptions adapter_options_in(const Json& training_settings) {
  if (training_settings.at("adapter") == kFullTuning) return {kFullTuning};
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
  const auto parameters = make_trainable(model, adapter, options.seed);
  if (attempt.job.at("gradient_checkpointing")) model.recompute_layers();
  Trainer trainer(parameters, objective, options, attempt.folder,
                  attempt.events);
  std::int64_t trainable = 0;
  for (const auto& parameter : parameters) trainable += parameter.value.numel();
  facts["trainable_parameters"] = trainable;
  facts["total_steps"] = trainer.total_steps();
  report_facts(attempt, model.placement(), std::move(facts));

  // An attempt may have died between writing its result and exiting.
  if (!exists(epoch_file(attempt.folder, options.epochs))) {
    trainer.run([&](std::int64_t epoch) {
      save_tuning(epoch_file(attempt.folder, epoch), adapter, parameters,
                  trainer.steps_done());
    });
  }
  remove_checkpoints(attempt.folder);
}

std::vector<Epoch> epochs_in(const std::filesystem::path& folder) {
  std::vector<Epoch> epochs;
  for (std::int64_t i = 1; exists(epoch_file(folder, i)); ++i) {
    const auto file = epoch_file(folder, i);
    epochs.push_back({i, Tuning(file).step, file});
  }
  if (epochs.empty()) {
    throw InputError(fmt::format(
        "the trained weights are no longer in {}; run the study again",
        folder.string()));
  }
  return epochs;
}

}  // namespace ablate

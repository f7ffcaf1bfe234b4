#include "runners/kit/training/tuning_settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/text.h"
#include "model_zoo/ops/device.h"
#include "runners/kit/training/schedule.h"

namespace ablate {
namespace {

/// "LoRA+" and "lora_plus" have the same.
std::string spelling_of(std::string name) {
  if (name.ends_with('+')) name += "plus";
  return letters_and_digits(name);
}

/// The same, or with two neighbouring letters swapped. Any other letter would
/// often name another method, as in LoHa and VeRA.
bool is_slip_for(std::string typed, const std::string& meant) {
  const auto place = std::ranges::mismatch(typed, meant).in1;
  if (typed.end() - place > 1) std::swap(place[0], place[1]);
  return typed == meant;
}

/// As one_of(), for published methods. Their names differ by a letter, as DoRA,
/// VeRA and MoRA do, so a near miss is no sign of a slip.
Rule one_method_of(const std::vector<std::string>& methods) {
  auto rule = one_of(methods);
  rule.complaint = [methods](const Json& value) -> std::string {
    const auto word = display(value);
    if (std::ranges::count(methods, word) > 0) return {};
    const auto refusal =
        fmt::format("cannot be '{}'", whole_characters(word, 60));
    const auto spelling = spelling_of(word);
    for (const auto& method : methods) {
      if (is_slip_for(spelling, spelling_of(method)))
        return fmt::format("{}; did you mean '{}'?", refusal, method);
      if (find_adapter(method) && spelling == "q" + spelling_of(method)) {
        return fmt::format(
            "{}; for that, give `adapter: {}` and `quantize: nf4`", refusal,
            method);
      }
    }
    return fmt::format(
        "{}; the choices are {}. To study another method, give a script that "
        "trains it as the study's `command`, in place of `runner`",
        refusal, fmt::join(methods, ", "));
  };
  return rule;
}

bool uses_option(const Json& settings, const std::string& option) {
  const auto* kind = find_adapter(settings.at("adapter"));
  return kind != nullptr && std::ranges::count(kind->options(), option) > 0;
}

/// A setting that is in a training's key only if its adapter reads it.
Setting adapter_option(const std::string& name, Json fallback, Rule rule,
                       std::string description) {
  return {name,
          std::move(fallback),
          std::move(rule),
          std::move(description),
          kTraining,
          [name](const Json& all) { return uses_option(all, name); }};
}

Json adapter_defaults(const Json& settings) {
  const auto* kind = find_adapter(settings.at("adapter"));
  return kind != nullptr ? kind->defaults() : Json::object();
}

/// Such as ". Under `ia3` the default is 0.003", for a setting's description.
std::string other_defaults(const std::string& setting) {
  std::string text;
  for (const auto& name : adapter_names()) {
    const auto defaults = adapter_named(name).defaults();
    if (!defaults.contains(setting)) continue;
    text += fmt::format(". Under `{}` the default is `{}`", name,
                        to_text(defaults[setting]));
  }
  return text;
}

}  // namespace

Rule adapter_or(const std::vector<std::string>& others) {
  auto names = adapter_names();
  names.insert(names.end(), others.begin(), others.end());
  return one_method_of(names);
}

SettingTable fine_tuning_settings() {
  return {
      // A key has the model's files and modules in place of their names.
      {"model", nullptr, some_text(), "a Hub id, or a checkpoint's folder",
       kNeither},
      {"revision", "main", some_text(), "a branch, tag or commit on the Hub",
       kNeither},
      {"precision", "fp32", one_of(precision_names()),
       "the type of frozen weights and activations", kBoth},
      {"quantize", "none", one_method_of({"none", "nf4"}),
       "`nf4` holds the layers' frozen weights in 4 bits, as QLoRA does", kBoth,
       unless_is("quantize", "none")},
      {"adapter", "lora", adapter_or({kFullTuning, kUntuned}),
       "what is trained: `full` is every weight, and `none` leaves the model "
       "untuned",
       kTraining},
      adapter_option("rank", 8, whole_number(1, 4096),
                     "the rank of a low-rank update"),
      adapter_option("alpha", nullptr, or_absent(positive_number()),
                     "that update is scaled by `alpha / rank`, or under "
                     "`rslora` by `alpha / √rank`; twice `rank` unless given" +
                         other_defaults("alpha")),
      adapter_option("dropout", 0, number(0, 0.99),
                     "dropout on that update's input"),
      {"targets", kTargets, list_of(one_of(kTargets)),
       "the projections to adapt" + other_defaults("targets"), kNeither},
      {"lr", 2e-4, positive_number(),
       "AdamW's peak rate" + other_defaults("lr"), kTraining},
      adapter_option("lr_ratio", 16, positive_number(),
                     "how much faster B learns than A, under `lora_plus`"),
      {"schedule", "linear", one_of(schedule_names()),
       "how the rate falls to zero after warm-up, if it does", kTraining},
      {"warmup", 0, number(0, 1),
       "the share of steps over which the rate rises from zero", kTraining},
      {"weight_decay", 0, number(0, 100),
       "AdamW's decay of matrices; vectors get none", kTraining},
      {"clip", 1, number(0, 1e6), "the largest gradient norm; 0 for no limit",
       kTraining},
      {"epochs", 3, whole_number(1, 100'000), "passes over the training data",
       kTraining},
      {"batch", 8, whole_number(1, 65'536), "training examples in a step",
       kTraining},
      {"micro_batch", 2, whole_number(1, 1024),
       "how many of a batch are computed at once. Lower it to save memory",
       kTraining},
      {"checkpoint_seconds", 120, number(0, 1e6),
       "the time between checkpoints", kNeither},
      {"gradient_checkpointing", false, true_or_false(),
       "whether layers are computed twice, to save memory", kNeither},
      {"device", "auto", one_of({"auto", "cpu", "cuda"}),
       "where a job computes; `auto` takes a GPU where there is one", kNeither},
  };
}

SettingTable validated_tuning_settings() {
  auto table = fine_tuning_settings();
  default_to(table, "adapter", kFullTuning);
  default_to(table, "warmup", 0.1);
  default_to(table, "batch", 16);
  default_to(table, "micro_batch", 16);
  *std::ranges::find(table, "lr", &Setting::name) = {
      "lr", nullptr, or_absent(positive_number()),
      "AdamW's peak rate; 4e-5 under `full`, and otherwise 5e-4" +
          other_defaults("lr"),
      kTraining};
  return joined(
      std::move(table),
      {{"model_dropout", 0.1, number(0, 0.99),
        "dropout on embeddings and on each block's output, in the "
        "[families that have it](models.md#dropout)",
        kTraining},
       {"attention_dropout", nullptr, or_absent(number(0, 0.99)),
        "dropout on attention weights; as `model_dropout` in BERT, RoBERTa, "
        "DistilBERT and T5, and otherwise 0",
        kTraining,
        [](const Json& all) {
          return all.value("attention_dropout", 0.0) > 0;
        }},
       {"validations", 1, whole_number(1, 1000),
        "how often in an epoch the model is validated", kTraining}});
}

double usual_rate(const Json& settings) {
  return adapter_defaults(settings).value(
      "lr", settings.at("adapter") == kFullTuning ? 4e-5 : 5e-4);
}

void resolve_tuning_settings(const Json& given, Json& settings) {
  const auto defaults = adapter_defaults(settings);
  for (const auto& [name, value] : defaults.items()) {
    if (given.value(name, Json()).is_null()) settings[name] = value;
  }
  settings.emplace("lr", usual_rate(settings));
  settings.emplace("alpha", 2 * settings.at("rank").get<std::int64_t>());
  settings["micro_batch"] =
      std::min(settings.at("micro_batch"), settings.at("batch"));
  if (settings.at("adapter") == kFullTuning && precision_in(settings).nf4) {
    throw SettingError(
        {"quantize"},
        "4-bit weights are frozen, and `adapter: full` trains every weight; "
        "choose an adapter such as lora, or give `full` the setting "
        "`quantize: none`");
  }
}

void fit_adapter(const std::vector<Architecture>& shapes, Json& settings) {
  const auto options = adapter_options_in(settings);
  const auto* kind = find_adapter(options.kind);
  if (kind == nullptr || shapes.empty()) return;
  if (options.modules.empty()) {
    throw SettingError({"targets"},
                       "the model has none of these projections, so there "
                       "would be nothing to adapt");
  }
  std::set<std::string> feedforward;
  for (const auto& shape : shapes) {
    for (const auto& module : shape.modules) {
      if (std::ranges::count(options.modules, module.name) == 0) continue;
      const auto projection = projection_of(module);
      if (projection.feedforward) feedforward.insert(module.name);
      if (options.rank <= kind->most_rank(projection)) continue;
      throw SettingError(
          {"rank"},
          fmt::format("{} cannot give {}, which is {} by {}, a rank above {}; "
                      "lower rank, or leave that out of targets",
                      options.kind, module.name, module.out, module.in,
                      kind->most_rank(projection)));
    }
  }
  if (uses_option(settings, "feedforward_modules"))
    settings["feedforward_modules"] = feedforward;
}

Placement precision_in(const Json& settings) {
  return {.type = precision_type(settings.at("precision")),
          .nf4 = settings.value("quantize", "none") == "nf4"};
}

void derive_attention_dropout(const Architecture& shape, Json& settings) {
  if (shape.drops_attention && settings.value("model_dropout", 0.0) > 0)
    settings.emplace("attention_dropout", Json(settings["model_dropout"]));
}

Placement placement_of(const Json& job) {
  auto placement = precision_in(job.at("settings"));
  placement.device = device_named(job.at("device"));
  return placement;
}

AdapterOptions adapter_options_in(const Json& training_settings) {
  AdapterOptions options = training_settings;
  options.kind = training_settings.at("adapter");
  return options;
}

}  // namespace ablate

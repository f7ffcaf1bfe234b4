#include "runners/kit/planning/estimates.h"

namespace ablate {
namespace {

void add_tokens(TokenCounts& sum, const TokenCounts& more, double passes) {
  sum.read += passes * more.read;
  sum.written += passes * more.written;
}

/// What a job holds of its data: the examples as they are read, and their
/// tokens. The factors are those of tagging, which keeps a tag for each word.
std::int64_t corpus_bytes(const Estimates::Splits& splits,
                          const Estimates::Measured& measured) {
  constexpr size_t kBytesOfExample = 512;
  constexpr size_t kBytesOfTextByte = 8;
  constexpr double kBytesOfToken = 16;
  double bytes = 0;
  for (const auto* split : splits) {
    bytes += static_cast<double>((kBytesOfExample * split->read.examples) +
                                 (kBytesOfTextByte * split->read.bytes));
  }
  for (const auto* one : measured) {
    bytes += kBytesOfToken * (one->total.read + one->encoder_total.read);
  }
  return static_cast<std::int64_t>(bytes);
}

}  // namespace

Estimates::Measured Estimates::measure(const Cell& cell, const JobDraft& draft,
                                       const Splits& splits) {
  Measured all;
  if (!draft.shape) return all;
  auto job = draft.payload;
  job["kind"] = draft.kind;
  job["model"] = cell.model.found->folder;
  job["settings"] =
      settings_named(draft.identity.at("settings"), runner_.info().encoding);
  const bool tuned = cell.is_trained();
  for (const auto* split : splits) {
    // A few-shot evaluation reads the training split only for its prompts.
    if (draft.kind == "evaluate" && split->name == "train") continue;
    all.push_back(
        &remembered(measured_, {split, Json::array({job, tuned})}, [&] {
          MeasuredSplit one;
          one.split = split;
          one.lengths = at_setting({"model"}, [&] {
            return runner_.measure(
                {job, *split, *cell.model.found, tuned, preview_});
          });
          one.total = sum_of(one.lengths.tokens);
          one.encoder_total = sum_of(one.lengths.encoder_tokens);
          return one;
        }));
  }
  return all;
}

Cost Estimates::cost(const Cell& cell, const JobDraft& draft,
                     const Splits& splits) {
  if (!draft.shape) return {};
  const auto measured = measure(cell, draft, splits);
  const auto& settings = draft.identity.at("settings");
  const auto cost_of = [&](const Half& half) {
    return draft.kind == "evaluate" ? evaluation(cell, settings, half, measured)
                                    : training(cell, settings, half, measured);
  };
  auto cost = cost_of({*draft.shape, &Lengths::tokens, &MeasuredSplit::total});
  cost.memory += corpus_bytes(splits, measured);
  if (!draft.encoder_shape) return cost;
  return together(cost_of({*draft.encoder_shape, &Lengths::encoder_tokens,
                           &MeasuredSplit::encoder_total}),
                  cost);
}

Cost Estimates::training(const Cell& cell, const Json& settings,
                         const Half& half, const Measured& measured) {
  const std::int64_t epochs = settings.at("epochs");
  const auto passes = static_cast<double>(epochs);
  const double validations = settings.value("choose", "") == "last"
                                 ? 0
                                 : passes * settings.value("validations", 1.0);
  Measured trained;
  TokenCounts in_all;
  TokenCounts validated;
  for (const auto* one : measured) {
    if (one->split->name == "train") {
      trained.push_back(one);
      add_tokens(in_all, one->*half.total, passes);
    } else {
      add_tokens(validated, one->*half.total, validations);
    }
  }
  const auto held = precision_in(settings);
  const auto adapter = adapter_options_in(settings);
  auto cost =
      training_cost(half.shape, held, adapter,
                    batch_of(trained, half, settings.at("micro_batch"), epochs),
                    in_all, cell.settings.at("gradient_checkpointing"));
  cost.work += generation_cost(half.shape, held, adapter, {}, validated).work;
  if (runner_.info().keeps_epochs) cost.disk *= epochs;
  return cost;
}

Cost Estimates::evaluation(const Cell& cell, const Json& settings,
                           const Half& half, const Measured& measured) {
  const bool chooses = settings.value("choose", "last") != "last";
  TokenCounts at_once;
  TokenCounts in_all;
  for (const auto* one : measured) {
    const size_t size = one->lengths.at_once;
    const auto batch =
        size == 0 ? one->*half.total : batch_of({one}, half, size, 1);
    if (batch.read > at_once.read) at_once = batch;
    const bool each_epoch = chooses && one->split->name == "validation";
    add_tokens(in_all, one->*half.total,
               each_epoch ? cell.settings.at("epochs").get<double>() : 1);
  }
  auto adapter = adapter_options_in(cell.settings);
  adapter.modules = modules_for(half.shape, cell.settings.at("targets"));
  auto cost = generation_cost(half.shape, precision_in(settings), adapter,
                              at_once, in_all);
  if (chooses && runner_.info().keeps_epochs) {
    cost.memory +=
        other_epochs_bytes(half.shape, adapter, cell.settings.at("epochs"));
  }
  return cost;
}

TokenCounts Estimates::batch_of(const Measured& measured, const Half& half,
                                size_t size, size_t passes) {
  TokenLists lists;
  for (const auto* one : measured)
    lists.push_back(&(one->lengths.*half.tokens));
  return remembered(batches_, {lists, size, passes}, [&] {
    std::vector<TokenCounts> items;
    for (const auto* list : lists)
      std::ranges::copy(*list, std::back_inserter(items));
    return heaviest_batch(std::move(items), size, passes);
  });
}

}  // namespace ablate

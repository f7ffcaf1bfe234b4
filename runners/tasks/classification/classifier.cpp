#include <ATen/core/Reduction.h>
#include <ATen/ops/cross_entropy_loss.h>

#include "model_zoo/diverged.h"
#include "model_zoo/heads/sequence_classifier.h"
#include "runners/kit/training/baseline.h"
#include "runners/tasks/classification/classification.h"
#include "runners/tasks/classification/metrics/labels.h"

namespace ablate {
namespace {

Json record_of(const Example& input, const std::string& label) {
  const auto& one = input.as<LabelledText>();
  Json record{{"text", one.first}, {"label", label}};
  if (one.second) record["text_pair"] = *one.second;
  return record;
}

/// Scores whatever the model predicts.
Evaluation evaluate_labels(TaskModel& model, Examples examples,
                           const ModelContext& context) {
  const auto negative =
      classification_fields().read(context.settings()).negative();
  Evaluation evaluation;
  for (const auto chunk : chunks_of(examples, model.chunk_size())) {
    for (size_t i = 0; const auto& record : model.predict(chunk)) {
      const auto& one = chunk[i++].as<LabelledText>();
      const std::string label = record.at("label");
      auto counts = label_counts(one.label.name, label, negative);
      counts["truncated"] = record.value("truncated", false) ? 1 : 0;
      evaluation.examples.push_back({Scope{}, one.id, std::move(counts),
                                     one.text, label, one.label.name});
    }
  }
  return evaluation;
}

class Majority final : public Baseline {
 public:
  explicit Majority(const ModelContext& context) : context_(context) {}

  Evaluation evaluate(const Split& split) override {
    return evaluate_labels(*this, split.examples, context_);
  }

  std::vector<Json> predict(Examples inputs) override {
    const std::string label =
        context_.settings().at(kMajority).at(context_.tasks[0]->name());
    std::vector<Json> records;
    for (const auto& input : inputs) records.push_back(record_of(input, label));
    return records;
  }

 private:
  const ModelContext& context_;
};

/// A training leaves them in its folder, for every later use of its weights.
std::vector<std::string> classes_for(const ModelContext& context) {
  return context.learned(context.training_folder / "classes.json", [&] {
    auto names = Json::array();
    for (const auto& one : class_sizes(context.train))
      names.push_back(one.label.name);
    return names;
  });
}

class TunedClassifier final : public TaskModel {
 public:
  explicit TunedClassifier(const ModelContext& context)
      : context_(context),
        classes_(classes_for(context)),
        encoder_(context.model_folder(),
                 classification_fields().read(context.settings()).max_length),
        classifier_(context.model_folder(), context.placement(),
                    context.weights, context.seed(), std::ssize(classes_)) {}

  Model& model() override { return classifier_.model(); }

  TrainingSetup training(Examples examples) override {
    std::map<std::string_view, std::int64_t> outputs;
    for (const auto& name : classes_) outputs.emplace(name, outputs.size());
    std::vector<Item> items;
    size_t truncated = 0;
    for (const auto& example : examples) {
      const auto& one = example.as<LabelledText>();
      // In validation, a class that training lacks has no output, nor a loss.
      if (!outputs.contains(one.label.name)) continue;
      items.emplace_back(encoder_.encode(one.first, one.second),
                         outputs.at(one.label.name));
      truncated += items.back().first.truncated ? 1 : 0;
    }
    const size_t size = items.size();
    auto loss = [this, all = std::move(items)](auto part, auto batch) {
      return summed_loss(all, part).div(std::ssize(batch));
    };
    return {objective_of(size, std::move(loss)),
            {{"truncated_training_prompts", truncated}}};
  }

  Evaluation evaluate(const Split& split) override {
    return evaluate_labels(*this, split.examples, context_);
  }

  std::vector<Json> predict(Examples inputs) override {
    std::vector<Json> records;
    for (const auto chunk : chunks_of(inputs, kTextsAtOnce))
      classify(chunk, records);
    return records;
  }

  ExportExtras export_extras() override {
    return {classifier_.config_changes(classes_)};
  }

 private:
  using Item = std::pair<EncodedText, std::int64_t>;  // With its output.

  at::Tensor summed_loss(const std::vector<Item>& items,
                         std::span<const size_t> part) const {
    std::vector<const EncodedText*> texts;
    std::vector<std::int64_t> labels;
    for (const size_t i : part) {
      texts.push_back(&items[i].first);
      labels.push_back(items[i].second);
    }
    const auto logits = classifier_.logits(texts);
    return at::cross_entropy_loss(logits, index_tensor(labels, logits.device()),
                                  {}, at::Reduction::Sum);
  }

  void classify(Examples inputs, std::vector<Json>& records) const {
    std::vector<EncodedText> texts(inputs.size());
    std::vector<const EncodedText*> batch;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto& one = inputs[i].as<LabelledText>();
      batch.push_back(&(texts[i] = encoder_.encode(one.first, one.second)));
    }
    const auto logits = classifier_.logits(batch).cpu();
    if (!logits.isfinite().all().item<bool>())
      throw Diverged("the scores of the classes are not finite");
    const auto probabilities = logits.to(at::kDouble).softmax(1);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::span row(
          probabilities.const_data_ptr<double>() + (i * classes_.size()),
          classes_.size());
      const auto best = std::ranges::max_element(row);
      auto& record = records.emplace_back(
          record_of(inputs[i], classes_[best - row.begin()]));
      record["probability"] = *best;
      record["truncated"] = texts[i].truncated;
      for (size_t j = 0; j < row.size(); ++j)
        record["probabilities"][classes_[j]] = row[j];
    }
  }

  const ModelContext& context_;
  std::vector<std::string> classes_;
  TextEncoder encoder_;
  SequenceClassifier classifier_;
};

}  // namespace

std::unique_ptr<TaskModel> load_classifier(const ModelContext& context) {
  if (context.settings().contains(kMajority))
    return std::make_unique<Majority>(context);
  return std::make_unique<TunedClassifier>(context);
}

}  // namespace ablate

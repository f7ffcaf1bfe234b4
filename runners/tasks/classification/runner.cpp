#include <fmt/format.h>

#include "model_zoo/tokenizer/text_encoder.h"
#include "runners/kit/planning/sampling.h"
#include "runners/tasks/classification/classification.h"
#include "runners/tasks/classification/metrics/labels.h"

namespace ablate {
namespace {

SettingTable classification_settings() {
  auto table = validated_tuning_settings();
  // An untuned model has no head, so the baseline takes the place of `none`.
  auto& adapter = *std::ranges::find(table, "adapter", &Setting::name);
  adapter.rule = adapter_or({kFullTuning, kMajority});
  adapter.rule.complaint = [usual = adapter.rule.complaint](const Json& value) {
    if (value != kUntuned) return usual(value);
    return std::string(
        "cannot be 'none', since an untuned model has no head to classify "
        "with; for a baseline, give `adapter: majority`");
  };
  adapter.description =
      "what is trained besides the head: `full` is every weight. `majority` "
      "uses no model, and always answers the commonest training label";
  return joined(table, classification_fields().table());
}

class ClassificationRunner final : public Runner {
 public:
  const RunnerInfo& info() const override {
    static const RunnerInfo info{
        .noun = "text",
        .training_recipe = 2,
        .model = ModelRole{{ModelKind::kEncoder, ModelKind::kDecoder},
                           "an encoder or a decoder alone"},
        .settings = classification_settings(),
        .corpus_settings = label_column_fields().table(),
        .choices = {"macro_f1", "accuracy", "mcc", "f1"},
        .formats = {jsonl_format(),
                    csv_format({"id", "label", "probability", "trained_on",
                                "text", "text_pair"})}};
    return info;
  }

  Dataset read(const Source& source) const override {
    return dataset_of(read_labelled_texts(
        source.path, label_column_fields().read(source.settings)));
  }

  std::vector<std::string> inspect(TaskData& data, PlanBuilder& plan) override {
    auto lines = check_labels(data, plan, classes_);
    trained_[&data] = class_sizes(data.split("train").examples);
    return lines;
  }

  void resolve(Cell& cell, Planner& planner) override {
    const auto settings = classification_fields().read(cell.settings);
    has_negative_ = has_negative_ || settings.negative_label;
    if (cell.settings.at("choose") == "f1" && !settings.negative_label)
      throw SettingError({"choose"}, "f1 needs a negative_label");
    const auto negative =
        at_setting({"negative_label"}, [&] { return settings.negative(); });
    for (const auto* data : cell.tasks) {
      const auto is_it = [&](auto& one) { return one.label.name == negative; };
      if (!negative || std::ranges::any_of(trained_.at(data), is_it)) continue;
      throw SettingError(
          {"negative_label"},
          fmt::format("no training example of {} has the label '{}'",
                      data->task().title(), *negative));
    }
    cell.baseline = cell.settings.at("adapter") == kMajority;
    if (cell.baseline) {
      cell.settings["quantize"] = "none";
    } else {
      Runner::resolve(cell, planner);
    }
  }

  void amend(const Cell& cell, JobDraft& draft) override {
    auto& settings = draft.settings();
    if (draft.kind == "train" && cell.settings.at("choose") == "f1")
      settings["negative_label"] = cell.settings.at("negative_label");
    if (cell.is_trained()) return;
    for (const auto* data : cell.tasks) {
      settings[kMajority][data->task().name()] =
          std::ranges::max(trained_.at(data), {}, &ClassSize::examples)
              .label.name;
    }
  }

  Lengths measure(const MeasureRequest& request) override {
    const size_t most = request.job.at("settings").at("max_length");
    const auto& folder = request.model.folder;
    const auto& encoder =
        encoders_.try_emplace({folder, most}, folder, most).first->second;
    return measure_by_sample(request.split.examples, [&](Examples examples) {
      Lengths lengths{.at_once = kTextsAtOnce};
      for (const auto& example : examples) {
        const auto& one = example.as<LabelledText>();
        const auto text = encoder.encode(one.first, one.second);
        lengths.tokens.push_back({static_cast<double>(text.tokens.size())});
        if (text.truncated) ++lengths.cuts["texts are cut"];
      }
      return lengths;
    });
  }

  std::vector<std::string> metrics() const override {
    return label_metrics({classes_.begin(), classes_.end()}, has_negative_);
  }

  std::unique_ptr<TaskModel> load(const ModelContext& context) const override {
    return load_classifier(context);
  }

  Dataset read_inputs(const std::filesystem::path& file,
                      const ModelContext& context) const override {
    return dataset_of(read_unlabelled_texts(
        file, label_column_fields().read(context.tasks[0]->settings())));
  }

  UseAnswer score(const ScoreRequest& request, Gold& gold) const override {
    const auto& target = gold.chosen();
    const auto source = target.task.sources_of(target.split).front();
    const auto classes =
        classes_of(source.path, label_column_fields().read(source.settings));
    const auto negative =
        classification_fields().read(gold.agreed("negative_label")).negative();
    const auto texts = items_of<LabelledText>(gold.examples());
    std::vector<GoldExample> expected;
    std::set<std::string> known;
    for (const auto& one : texts) {
      expected.push_back({one.id, {{"text", one.first}}, one.label.name});
      if (one.second) expected.back().input["text_pair"] = *one.second;
      known.insert(one.label.name);
    }
    std::set<std::string> given;
    const auto counts = [&](size_t i, const std::string& answer) {
      const auto label = label_from(answer, classes);
      if (label) given.insert(label->name);
      return label_counts(texts[i].label.name,
                          label ? std::optional(label->name) : std::nullopt,
                          negative);
    };
    const auto scored =
        score_answers(request, target, "label", expected, counts);
    if (!given.empty() &&
        std::ranges::find_first_of(given, known) == given.end()) {
      throw InputError(fmt::format(
          "no label in {} is a class of the {} split: it has '{}', and the "
          "split has '{}'. Name them alike",
          request.file, request.split, *given.begin(), *known.begin()));
    }
    return scored.shown(request);
  }

 private:
  std::set<std::string> classes_;  // Of every split.
  std::map<const TaskData*, std::vector<ClassSize>> trained_;
  bool has_negative_ = false;
  std::map<std::pair<std::string, size_t>, TextEncoder> encoders_;
};

}  // namespace

const Fields<ClassificationSettings>& classification_fields() {
  using Own = ClassificationSettings;
  static const Fields<Own> fields{
      {&Own::max_length, "max_length", 512, whole_number(8, 1 << 20),
       "the most tokens of a text or pair; the longer text loses its end"},
      {&Own::negative_label, "negative_label", nullptr, or_absent(label_rule()),
       "the class that means nothing was found; adds `f1`, `precision` and "
       "`recall` over the others",
       kEvaluation}};
  return fields;
}

std::optional<std::string> ClassificationSettings::negative() const {
  if (!negative_label) return std::nullopt;
  return label_from(display(*negative_label), {}).value().name;
}

std::unique_ptr<Runner> make_classification_runner() {
  return std::make_unique<ClassificationRunner>();
}

}  // namespace ablate

#include "runners/tasks/tagging/model.h"

#include <fmt/format.h>

#include "common/csv.h"
#include "common/files.h"
#include "common/text.h"
#include "model_zoo/tokenizer/vocabulary.h"
#include "runners/tasks/tagging/metrics/entities.h"

namespace ablate {
namespace {

constexpr auto kVocabularyFile = "vocabulary.json";

/// Each unit was encoded after a space, which a byte-level tokenizer adds to
/// split words only if it is told to. transformers takes that from the settings
/// for some classes, and from the definition for others.
void export_prefix_space(const std::filesystem::path& model,
                         ExportExtras& extras) {
  auto definition = Json::parse(tokenizer_definition(model));
  auto& splitter = definition["pre_tokenizer"];
  if (!splitter.is_object() || splitter.value("type", "") != "ByteLevel")
    return;
  splitter["add_prefix_space"] = true;
  if (exists(model / "tokenizer.json"))
    extras.files["tokenizer.json"] = std::move(definition);
  extras.files["tokenizer_config.json"] =
      ConfigFile(model / "tokenizer_config.json")
          .with({{"add_prefix_space", true}})
          .json();
}

/// The loss per unit, over `size` of a recogniser's sentences from `first` on.
std::unique_ptr<Objective> tag_loss(const Recogniser& recogniser, size_t first,
                                    size_t size) {
  return objective_of(size, [&recogniser, first](auto part, auto batch) {
    size_t units = 0;
    for (const size_t item : batch)
      units += recogniser.input(first + item).rows.size();
    std::vector<size_t> places(part.begin(), part.end());
    for (auto& place : places) place += first;
    return recogniser.loss(places).div(static_cast<double>(units));
  });
}

/// Places count characters, as people and Python do.
Json entities_json(const std::string& text, const std::vector<Entity>& found) {
  const auto starts = character_starts(text);
  const auto character = [&](size_t byte) {
    return std::ranges::lower_bound(starts, byte) - starts.begin();
  };
  auto all = Json::array();
  for (const auto& [start, end, type] : found) {
    all.push_back({{"start", character(start)},
                   {"end", character(end)},
                   {"type", type},
                   {"text", text.substr(start, end - start)}});
  }
  return all;
}

std::string as_csv_rows(const PredictedExample& one) {
  std::string rows;
  for (const auto& entity : one.record["entities"]) {
    rows += csv_row({one.input.id, entity["start"], entity["end"],
                     entity["type"], entity["text"], one.record["trained_on"]});
  }
  return rows;
}

std::string as_conll_lines(const PredictedExample& one) {
  auto sentence = one.input.as<Sentence>();
  const auto starts = character_starts(sentence.text);
  sentence.entities.clear();
  for (const auto& entity : one.record["entities"]) {
    sentence.entities.push_back(
        {starts.at(entity["start"]), starts.at(entity["end"]), entity["type"]});
  }
  std::string lines;
  for (size_t i = 0; const auto& tag : tags_for(sentence.entities_in_units(),
                                                sentence.units.size(), false)) {
    lines += fmt::format("{} {}\n", sentence.unit(i++), tag.text());
  }
  return lines + '\n';
}

class TaggingModel final : public TaskModel {
 public:
  explicit TaggingModel(const ModelContext& context)
      : context_(context),
        settings_(tagging_fields().read(context.settings())),
        sentences_(items_of<Sentence>(context.shown)),
        recogniser_(context.job, vocabulary_for(context), sentences_,
                    context.weights) {
    if (!context.is_training()) return;
    write_file_atomically(context.training_folder / kVocabularyFile,
                          to_text(recogniser_.vocabulary()));
  }

  Model& model() override { return recogniser_.model(); }

  TrainingSetup training(Examples examples) override {
    TrainingSetup setup{
        tag_loss(recogniser_, place_of(examples), examples.size())};
    setup.facts["training_sentences"] = examples.size();
    setup.rates = {{"classifier.", settings_.head_lr},
                   {"crf.", settings_.crf_lr},
                   {"lexicon.", settings_.lexicon_lr}};
    if (context_.job.contains("lexicon"))
      setup.facts["lexicon_words"] = recogniser_.vocabulary().words.size();
    return setup;
  }

  Evaluation evaluate(const Split& split) override {
    const auto found = find(split.examples);
    Evaluation evaluation;
    EntityScorer scorer;
    for (size_t i = 0; i < found.size(); ++i) {
      const auto& [id, text, units, gold, by_characters] =
          split.examples[i].as<Sentence>();
      evaluation.examples.push_back(
          {Scope{}, id, scorer.add(gold, found[i]), marked_text(text, {}),
           marked_text(text, found[i]), marked_text(text, gold)});
    }
    for (const auto& [type, counts] : scorer.by_type()) {
      for (const auto& [metric, score] : scores_from_counts(counts))
        evaluation.scores[fmt::format("{}:{}", metric, type)] = score;
    }
    return evaluation;
  }

  std::vector<Json> predict(Examples inputs) override {
    std::vector<Json> records;
    for (const auto& found : find(inputs)) {
      const auto& text = inputs[records.size()].text;
      records.push_back(
          {{"text", text}, {"entities", entities_json(text, found)}});
    }
    return records;
  }

  size_t chunk_size() const override { return 2000; }

  ExportExtras export_extras() override {
    ExportExtras extras;
    export_prefix_space(context_.model_folder(), extras);
    auto& config = extras.config_changes;
    config["architectures"] = {read_design(context_.model_folder()).class_name +
                               "ForTokenClassification"};
    for (size_t id = 0; const auto& tag : recogniser_.tags()) {
      config["id2label"][std::to_string(id)] = tag.text();
      config["label2id"][tag.text()] = id++;
    }
    if (context_.job.contains("lexicon")) {
      // As a BERT, it would load without its lexicon and answer wrongly.
      config.update({{"model_type", "lebert"}, {"architectures", nullptr}});
      extras.files["words.json"] = recogniser_.vocabulary().words;
      extras.notes.emplace_back(
          "transformers has no LEBERT, so this needs model code of your own; "
          "words.json names the rows of lexicon.words.weight.");
    }
    if (settings_.has_crf()) {
      extras.notes.emplace_back(
          "transformers has no CRF: decode its logits by Viterbi with "
          "crf.transitions.");
    }
    return extras;
  }

 private:
  /// Where a run of the examples that the model is shown begins among them.
  size_t place_of(Examples examples) const {
    const auto& shown = context_.shown;
    return std::ranges::find(shown, examples.front().item, &Example::item) -
           shown.begin();
  }

  std::vector<std::vector<Entity>> find(Examples examples) const {
    return recogniser_.find(place_of(examples), examples.size());
  }

  const ModelContext& context_;
  TaggingSettings settings_;
  std::vector<Sentence> sentences_;
  Recogniser recogniser_;
};

}  // namespace

TaggerVocabulary vocabulary_for(const ModelContext& context) {
  if (context.is_training())
    return TaggerVocabulary::of(items_of<Sentence>(context.train));
  return Json::parse(read_file(context.training_folder / kVocabularyFile));
}

std::unique_ptr<TaskModel> load_tagging_model(const ModelContext& context) {
  return std::make_unique<TaggingModel>(context);
}

std::vector<PredictionFormat> tagging_formats() {
  return {jsonl_format(),
          PredictionFormat{"csv",
                           {"id", "start", "end", "type", "text", "trained_on"},
                           as_csv_rows},
          PredictionFormat{"conll", {}, as_conll_lines}};
}

}  // namespace ablate

// Named entities by an encoder with a tagging head: `runner: tagging`.

#include <fmt/ranges.h>

#include "common/text.h"
#include "runners/kit/planning/sampling.h"
#include "runners/tasks/tagging/metrics/entities.h"
#include "runners/tasks/tagging/model.h"
#include "runners/tasks/tagging/readers/lexicon.h"
#include "runners/tasks/tagging/readers/sentence_settings.h"

namespace ablate {
namespace {

/// A model that learned characters cannot be tested on words.
void check_units(TaskData& data, bool by_characters) {
  for (const auto& split : data.task().all_splits()) {
    for (const auto& example : data.split(split).examples) {
      const auto own = example.as<Sentence>().by_characters;
      if (own.value_or(by_characters) == by_characters) continue;
      throw SettingError(
          data.task().sources_of(split)[0].place,
          fmt::format("training is in {}, but texts of the {} split would be "
                      "cut into {}; set unit to characters or words",
                      by_characters ? "characters" : "words", split,
                      by_characters ? "words" : "characters"));
    }
  }
}

RunnerInfo tagging_info() {
  RunnerInfo info;
  info.noun = "sentence";
  info.training_recipe = 2;
  info.evaluation_recipe = 2;
  info.model = {{ModelKind::kEncoder},
                "an encoder, such as google-bert/bert-base-cased"};
  // amend() puts the lexicon's content in a key, in place of these.
  const SettingTable lexicon{
      {"lexicon", false, true_or_false(),
       "whether the encoder gets the words of a lexicon", kNeither},
      {"word_vectors", nullptr, or_absent(some_text()),
       "the lexicon, as a word2vec text file", kNeither},
      {"word_list", nullptr, or_absent(some_text()),
       "the lexicon, as a word on each line; in place of `word_vectors`",
       kNeither}};
  info.settings = joined(
      joined(validated_tuning_settings(), tagging_fields().table()), lexicon);
  info.settings.push_back(
      {"unit", nullptr, or_absent(one_of({"characters", "words"})),
       "what a text is cut into; by default characters if its file is mostly "
       "Chinese or Japanese",
       kNeither});
  info.corpus_settings = sentence_settings();
  info.reading = {"scoring", "unit"};
  info.choices = {"f1"};
  info.formats = tagging_formats();
  info.model_files.emplace_back("lexicon");
  return info;
}

/// Refuses a lexicon that would add nothing.
void check_lexicon(const std::filesystem::path& path, bool has_vectors,
                   const std::vector<Sentence>& training, PlanBuilder& plan) {
  const Lexicon lexicon(path, has_vectors, training);
  for (const auto& note : lexicon.notes()) plan.add_note(note);
  for (const auto& sentence : training) {
    for (const auto& words : lexicon.words_of(sentence, 1)) {
      if (!words.empty()) return;
    }
  }
  throw InputError("no word of " + path.string() +
                   " occurs in the training sentences");
}

class TaggingRunner final : public Runner {
 public:
  const RunnerInfo& info() const override {
    static const auto info = tagging_info();
    return info;
  }

  Dataset read(const Source& source) const override {
    return dataset_of(read_sentences(source.path, reading_of(source.settings)));
  }

  std::vector<std::string> inspect(TaskData& data, PlanBuilder& plan) override {
    const auto training = items_of<Sentence>(data.split("train").examples);
    const auto vocabulary = TaggerVocabulary::of(training);
    const auto& types = vocabulary.types;
    if (types.empty()) {
      throw SettingError(data.task().place_of("train"),
                         "no training sentence has an entity");
    }
    check_units(data, vocabulary.by_characters);
    types_.insert(types.begin(), types.end());
    for (const auto& split : data.task().test_splits()) {
      size_t unreachable = 0;
      for (const auto& example : data.split(split).examples) {
        const auto& sentence = example.as<Sentence>();
        unreachable += sentence.entities.size();
        for (const auto& entity : sentence.entities_in_units())
          unreachable -= std::ranges::count(types, entity.type);
      }
      if (unreachable == 0) continue;
      plan.add_note(fmt::format(
          "{} of the test entities in {} start or stop inside a word, or have "
          "a type that training lacks; every run misses them.",
          unreachable,
          data.task().sources_of(split)[0].path.filename().string()));
    }
    const auto& shown = *std::ranges::find_if(
        training, [](const Sentence& one) { return !one.entities.empty(); });
    return {fmt::format("in {}, with the types {}",
                        vocabulary.by_characters ? "characters" : "words",
                        fmt::join(types, ", ")),
            std::string(whole_characters(
                marked_text(shown.text, shown.entities), 300))};
  }

  void resolve(Cell& cell, Planner& planner) override {
    if (!cell.is_trained()) {
      throw SettingError(
          {"adapter"},
          "an untuned encoder has no tags to give; choose full or an adapter");
    }
    Runner::resolve(cell, planner);
    if (!cell.settings.at("lexicon")) return;
    if (cell.model.found && !cell.model.found->architecture.post_norm) {
      throw SettingError(
          {"lexicon"},
          fmt::format("a lexicon needs an encoder that norms each layer's "
                      "output, as BERT does and {} does not; exclude this cell",
                      display(cell.settings["model"])));
    }
    const bool has_vectors = cell.settings.contains("word_vectors");
    if (has_vectors == cell.settings.contains("word_list")) {
      throw SettingError({"lexicon"},
                         "a lexicon needs one of word_vectors and word_list");
    }
    remembered(lexicons_, lexicon_key(cell),
               [&] { return open_lexicon(cell, has_vectors, planner); });
  }

  void amend(const Cell& cell, JobDraft& draft) override {
    if (!cell.settings.at("lexicon")) return;
    const auto& lexicon = lexicons_.at(lexicon_key(cell));
    draft.settings()["lexicon"] = lexicon.kind;
    draft.identity["lexicon"] = lexicon.digest;
    draft.payload["lexicon"] = lexicon.path;
    draft.inputs.push_back(lexicon.inputs);
  }

  Lengths measure(const MeasureRequest& request) override {
    Windowing windowing(
        request.model.folder,
        tagging_fields().read(request.job["settings"]).max_length);
    return measure_by_sample(request.split.examples, [&](Examples examples) {
      Lengths lengths;
      for (const auto& example : examples) {
        const auto windows =
            windowing.input_for(example.as<Sentence>()).windows;
        auto& counts = lengths.tokens.emplace_back();
        for (const auto& window : windows)
          counts.read += static_cast<double>(window.size());
        if (windows.size() > 1) ++lengths.cuts["sentences are read in windows"];
      }
      return lengths;
    });
  }

  std::vector<std::string> metrics() const override {
    std::vector<std::string> names{"f1", "precision", "recall"};
    for (const auto& type : types_) {
      for (size_t i = 0; i < 3; ++i) names.push_back(names[i] + ":" + type);
    }
    return names;
  }

  std::unique_ptr<TaskModel> load(const ModelContext& context) const override {
    return load_tagging_model(context);
  }

  Dataset read_inputs(const std::filesystem::path& file,
                      const ModelContext& context) const override {
    auto reading = reading_of(context.tasks.front()->settings());
    reading.role = SentenceReading::kUntagged;
    reading.by_characters = vocabulary_for(context).by_characters;
    return dataset_of(read_sentences(file, reading));
  }

  UseAnswer score(const ScoreRequest& request, Gold& gold) const override {
    const auto sentences = items_of<Sentence>(gold.examples());
    const auto settings = tagging_fields().read(gold.chosen().task.settings());
    const auto predictions = read_sentences(
        request.file, {settings.is_lenient(), SentenceReading::kPredicted});
    const auto [scorer, missing, unknown] =
        score_sentences(predictions.documents, sentences);
    auto notes = unmatched_notes(request, sentences.size(), missing, unknown);
    std::ranges::copy(predictions.notes, std::back_inserter(notes));
    auto rows = Json::array();
    rows.emplace_back(row_of_counts(scorer.totals()))["type"] = "all";
    for (const auto& [type, counts] : scorer.by_type())
      rows.emplace_back(row_of_counts(counts))["type"] = type;
    return {
        scores_text(request, rows,
                    {"type", "f1", "precision", "recall", "tp", "fp", "fn"}),
        std::move(notes)};
  }

 private:
  struct LexiconFile {
    std::string kind;  // The setting that names it.
    std::filesystem::path path;
    std::string digest;
    size_t inputs = 0;
  };
  using LexiconKey = std::pair<const TaskData*, Json>;

  static LexiconKey lexicon_key(const Cell& cell) {
    return {cell.tasks.front(),
            settings_named(cell.settings, {"word_vectors", "word_list"})};
  }

  static LexiconFile open_lexicon(const Cell& cell, bool has_vectors,
                                  Planner& planner) {
    const std::string kind = has_vectors ? "word_vectors" : "word_list";
    const auto path = std::filesystem::path(planner.request().directory) /
                      display(cell.settings[kind]);
    planner.plan().add_note(fmt::format(
        "The lexicon is the {} {}{}.",
        has_vectors ? "file of vectors" : "word list", path.filename().string(),
        has_vectors ? ""
                    : ", which has no vectors; each word starts as the mean of "
                      "its tokens' embeddings in the encoder"));
    return at_setting({kind}, [&] {
      LexiconFile file{kind, path, describe_input(path).sha256,
                       planner.plan().add_input_files({path})};
      for (auto* data : cell.tasks) {
        check_lexicon(path, has_vectors,
                      items_of<Sentence>(data->split("train").examples),
                      planner.plan());
      }
      return file;
    });
  }

  std::map<LexiconKey, LexiconFile> lexicons_;
  std::set<std::string> types_;
};

}  // namespace

std::unique_ptr<Runner> make_tagging_runner() {
  return std::make_unique<TaggingRunner>();
}

}  // namespace ablate

#include "runners/tasks/tagging/recogniser.h"

#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

#include <set>

#include "runners/kit/training/tuning_settings.h"
#include "runners/tasks/tagging/readers/lexicon.h"

namespace ablate {
namespace {

constexpr size_t kUnitsAtOnce = 1500;

/// A word without a vector gets the mean of its tokens' pretrained embeddings.
at::Tensor starting_vectors(const std::vector<const Lexicon::Word*>& words,
                            const Json& job, Windowing& windowing) {
  const auto untuned = load_encoder(model_folder_of(job), {});
  std::vector<at::Tensor> vectors;
  vectors.reserve(words.size());
  for (const auto* word : words) {
    vectors.push_back(
        word->vector.empty()
            ? untuned
                  ->look_up(untuned->encoder()->token_table(),
                            index_tensor(windowing.tokens_of(word->spelling),
                                         at::kCPU))
                  .mean(0)
            : at::tensor(word->vector));
  }
  return at::stack(vectors);
}

/// The lexicon's words in some sentences, as rows of a model's table.
struct WordTable {
  std::vector<std::string> words;  // By row.
  /// How the rows after the known ones start; undefined if there are none.
  at::Tensor new_vectors;
  /// For each sentence, `max_words` rows for each unit.
  std::vector<std::vector<std::int64_t>> rows;
};

/// `job` names the lexicon. `known` are the words that already have rows.
WordTable word_table(const Json& job, std::span<const Sentence> sentences,
                     std::vector<std::string> known, Windowing& windowing) {
  WordTable table{std::move(known)};
  const auto& settings = job.at("settings");
  const size_t most = tagging_fields().read(settings).max_words;
  const Lexicon lexicon(display(job.at("lexicon")),
                        settings.at("lexicon") == "word_vectors", sentences);
  std::unordered_map<std::string, std::int64_t> row_of;
  for (const auto& word : table.words) row_of.emplace(word, row_of.size());
  std::vector<const Lexicon::Word*> added;
  for (const auto& sentence : sentences) {
    auto& own = table.rows.emplace_back();
    for (const auto& covering : lexicon.words_of(sentence, most)) {
      for (const auto* word : covering) {
        const auto [entry, fresh] =
            row_of.try_emplace(word->spelling, row_of.size());
        own.push_back(entry->second);
        if (!fresh) continue;
        table.words.push_back(word->spelling);
        added.push_back(word);
      }
      own.insert(own.end(), most - covering.size(), kNoWord);
    }
  }
  if (!added.empty())
    table.new_vectors = starting_vectors(added, job, windowing);
  return table;
}

}  // namespace

TaggerVocabulary TaggerVocabulary::of(const std::vector<Sentence>& training) {
  std::set<std::string> types;
  for (const auto& sentence : training) {
    for (const auto& entity : sentence.entities) types.insert(entity.type);
  }
  return {{types.begin(), types.end()}, are_characters(training)};
}

Recogniser::Recogniser(const Json& job, TaggerVocabulary vocabulary,
                       std::span<const Sentence> sentences,
                       const std::filesystem::path& tuned)
    : vocabulary_(std::move(vocabulary)), tags_(1), sentences_(sentences) {
  const auto settings = tagging_fields().read(job.at("settings"));
  rules_ = {settings.scheme == "bioes", settings.is_lenient()};
  for (const auto& type : vocabulary_.types) {
    for (const char mark :
         std::string_view(rules_.marks_ends ? "BIES" : "BI")) {
      tags_.push_back({mark, type});
    }
  }
  TaggerDesign design{std::ssize(tags_)};
  if (settings.has_crf()) design.allowed = allowed_moves();

  Windowing windowing(model_folder_of(job), settings.max_length);
  std::optional<WordTable> table;
  if (job.contains("lexicon")) {
    table = word_table(job, sentences, vocabulary_.words, windowing);
    vocabulary_.words = table->words;
    design.word_vectors =
        tuned.empty() ? table->new_vectors
                      : Tuning(tuned).tensors.at(LexiconAdapter::kTableName);
  }
  for (size_t i = 0; i < sentences.size(); ++i) {
    inputs_.push_back(table ? windowing.input_for(sentences[i], table->rows[i])
                            : windowing.input_for(sentences[i]));
  }
  tagger_.emplace(load_encoder(model_folder_of(job), placement_of(job), tuned,
                               job.value("seed", std::uint64_t{0})),
                  design);
  // Training would have left a word that it never met as it starts.
  if (table && !tuned.empty() && table->new_vectors.defined()) {
    tagger_->lexicon().add_words(table->new_vectors);
  }
}

at::Tensor Recogniser::allowed_moves() const {
  auto with_edge = tags_;
  with_edge.emplace_back();
  std::vector<std::int64_t> allowed;
  for (const auto& before : with_edge) {
    for (const auto& after : with_edge)
      allowed.push_back(rules_.allow(before, after) ? 1 : 0);
  }
  return at::tensor(allowed).view({std::ssize(with_edge), -1}).ne(0);
}

Tags Recogniser::gold_tags(size_t place) const {
  const auto& sentence = sentences_[place];
  Tags path;
  for (const auto& tag : tags_for(sentence.entities_in_units(),
                                  sentence.units.size(), rules_.marks_ends)) {
    path.push_back(std::ranges::find(tags_, tag) - tags_.begin());
  }
  return path;
}

at::Tensor Recogniser::loss(std::span<const size_t> places) const {
  std::vector<const TaggerInput*> inputs;
  std::vector<Tags> gold;
  for (const size_t place : places) {
    inputs.push_back(&inputs_[place]);
    gold.push_back(gold_tags(place));
  }
  return tagger_->loss(inputs, gold);
}

std::vector<std::vector<Entity>> Recogniser::find(size_t first,
                                                  size_t count) const {
  std::vector<std::vector<Entity>> found;
  while (found.size() < count) {
    std::vector<const TaggerInput*> batch;
    for (size_t units = 0;
         units < kUnitsAtOnce && found.size() + batch.size() < count;) {
      batch.push_back(&inputs_[first + found.size() + batch.size()]);
      units += batch.back()->rows.size();
    }
    for (const auto& path : tagger_->best_tags(batch)) {
      std::vector<Tag> tags(path.size());
      std::ranges::transform(path, tags.begin(),
                             [&](auto tag) { return tags_[tag]; });
      found.push_back(
          sentences_[first + found.size()].located(entities_in(tags, rules_)));
    }
  }
  return found;
}

}  // namespace ablate

#include "runners/tasks/tagging/metrics/entities.h"

#include <algorithm>
#include <set>

#include "common/text.h"
#include "runners/kit/metrics/twins.h"
#include "schema/marks.h"

namespace ablate {
namespace {

/// The sentence without spaces, with its entities moved to match.
Sentence unspaced(const Sentence& sentence) {
  Sentence tight{.entities = sentence.entities};
  std::vector<size_t> moved;
  for (const auto& [bytes, kind] : characters_of(sentence.text)) {
    moved.resize(moved.size() + bytes.size(), tight.text.size());
    if (kind != CharacterKind::kSpace) tight.text += bytes;
  }
  moved.push_back(tight.text.size());
  for (auto& [start, end, type] : tight.entities) {
    start = moved[start];
    end = moved[end];
  }
  return tight;
}

/// The gold and the predictions that have one text, by their places.
struct SameText {
  std::vector<size_t> gold;
  std::vector<size_t> predicted;

  /// Moves to the front the prediction with each gold's id, if all have one.
  /// Ids may be mere sentence numbers, so some agreeing shows nothing.
  bool align_by_id(const std::vector<Sentence>& predictions,
                   const std::vector<Sentence>& sentences) {
    std::map<std::string_view, size_t> ranks;
    for (const size_t i : gold) ranks.emplace(sentences[i].id, ranks.size());
    const auto rank_of = [&](size_t i) {
      const auto found = ranks.find(predictions[i].id);
      return found == ranks.end() ? gold.size() : found->second;
    };
    auto aligned = predicted;
    std::ranges::stable_sort(aligned, {}, rank_of);
    for (size_t i = 0; i < gold.size(); ++i) {
      if (i == aligned.size() || rank_of(aligned[i]) != i) return false;
    }
    predicted = std::move(aligned);
    return true;
  }
};

}  // namespace

Counts EntityScorer::add(const std::vector<Entity>& gold,
                         const std::vector<Entity>& predicted) {
  const Counts none{{"tp", 0}, {"fp", 0}, {"fn", 0}};
  auto own = none;
  const auto count = [&](const char* name, const Entity& entity) {
    ++own[name];
    ++by_type_.try_emplace(entity.type, none).first->second[name];
  };
  std::set missed(gold.begin(), gold.end());
  for (const auto& entity : std::set(predicted.begin(), predicted.end())) {
    count(missed.erase(entity) > 0 ? "tp" : "fp", entity);
  }
  for (const auto& entity : missed) count("fn", entity);
  add_counts(own, totals_);
  return own;
}

ScoredSentences score_sentences(const std::vector<Sentence>& predictions,
                                const std::vector<Sentence>& gold) {
  std::map<std::string, SameText> by_text;
  for (size_t i = 0; i < gold.size(); ++i)
    by_text[unspaced(gold[i]).text].gold.push_back(i);
  for (size_t i = 0; i < predictions.size(); ++i)
    by_text[unspaced(predictions[i]).text].predicted.push_back(i);
  ScoredSentences scored;
  std::vector<PairedExample> pairs(gold.size());
  for (auto& [text, same] : by_text) {
    const bool by_id = same.align_by_id(predictions, gold);
    for (size_t i = 0; i < same.predicted.size(); ++i) {
      if (i < same.gold.size()) {
        pairs[same.gold[i]] = {.position = same.predicted[i], .by_id = by_id};
      } else {
        scored.unknown.push_back(predictions[same.predicted[i]].id);
      }
    }
  }
  for (size_t i = 0; i < gold.size(); ++i) {
    auto& pair = pairs[i];
    const auto tight = unspaced(gold[i]);
    std::vector<Entity> found;
    if (pair.position) {
      found = unspaced(predictions[*pair.position]).entities;
    } else {
      scored.missing.push_back(gold[i].id);
    }
    scored.scorer.add(tight.entities, found);
    pair.id = gold[i].id;
    pair.text = tight.text;
    pair.truth = marked_text(tight.text, tight.entities);
    pair.answer = marked_text(tight.text, found);
  }
  refuse_guessed_twins(pairs);
  return scored;
}

std::string marked_text(const std::string& text, std::vector<Entity> entities) {
  std::ranges::sort(entities);
  std::string marked;
  size_t done = 0;
  for (const auto& [start, end, type] : entities) {
    if (start > done) marked += without_marks(text.substr(done, start - done));
    marked += marked_span(type, text.substr(start, end - start));
    done = std::max(done, end);
  }
  return marked + without_marks(text.substr(done));
}

}  // namespace ablate

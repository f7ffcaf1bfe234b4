#include "runners/tasks/tagging/metrics/entities.h"

#include <algorithm>
#include <deque>
#include <set>

#include "common/text.h"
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
  std::map<std::string, std::deque<const Sentence*>> by_text;
  for (const auto& prediction : predictions)
    by_text[unspaced(prediction).text].push_back(&prediction);
  ScoredSentences scored;
  for (const auto& sentence : gold) {
    const auto tight = unspaced(sentence);
    auto& waiting = by_text[tight.text];
    if (waiting.empty()) {
      scored.scorer.add(tight.entities, {});
      scored.missing.push_back(sentence.id);
      continue;
    }
    scored.scorer.add(tight.entities, unspaced(*waiting.front()).entities);
    waiting.pop_front();
  }
  for (const auto& [text, left] : by_text) {
    for (const auto* prediction : left)
      scored.unknown.push_back(prediction->id);
  }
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

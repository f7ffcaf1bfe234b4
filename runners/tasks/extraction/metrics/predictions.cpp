#include "runners/tasks/extraction/metrics/predictions.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "common/errors.h"
#include "common/tables/records.h"
#include "common/text.h"
#include "runners/kit/datasets/overlap.h"
#include "runners/kit/datasets/pubtator.h"
#include "runners/kit/datasets/texts.h"
#include "runners/kit/metrics/twins.h"
#include "runners/tasks/extraction/metrics/relations.h"
#include "runners/tasks/extraction/readers/readers.h"

namespace ablate {
namespace {

/// One of the wrong size is kept, since evaluation counts it as wrong.
Relation predicted_relation(const Json& given,
                            const std::vector<std::string>& fields,
                            const FilePlace& place) {
  Relation relation;
  if (given.is_array()) {
    for (const auto& value : given) relation.push_back({display(value)});
    return relation;
  }
  for (const auto& field : fields) {
    relation.push_back(
        {text_in(member(given, field),
                 fmt::format("a relation's \"{}\"", field), place)});
  }
  return relation;
}

std::vector<Relation> predicted_relations(
    const Json& record, const std::vector<std::string>& fields,
    const FilePlace& place) {
  std::vector<Relation> relations;
  if (!member(record, "relations").is_null()) {
    for (const char* key : {"relations", "malformed"}) {
      for (const auto& given : list_in(record, key, place)) {
        relations.push_back(predicted_relation(given, fields, place));
      }
    }
    return relations;
  }
  const auto& ideal = member(record, "ideal");
  if (ideal.size() != 1 || !ideal.front().is_string()) {
    place.refuse(
        R"(a prediction needs "relations", or the Cup's "ideal" with one answer)");
  }
  for (const auto& tuple : parse_tuples(display(ideal.front())).tuples) {
    relations.push_back(predicted_relation(tuple, fields, place));
  }
  return relations;
}

class PredictionMatcher {
 public:
  explicit PredictionMatcher(const std::vector<Document>& gold)
      : gold_(gold),
        index_(OverlapIndex::of(gold)),
        claims_(gold.size()),
        first_twins_(gold.size()) {
    for (size_t i = gold.size(); i-- > 0;) {
      by_id_[gold[i].id] = i;
      first_twins_[i] = index_.find(gold[i].text).value();
      twins_[first_twins_[i]].push_back(i);
    }
  }

  /// Equal for documents with the same text.
  std::string twin_key(size_t document) const {
    return std::to_string(first_twins_[document]);
  }

  /// The prediction that each document has so far.
  std::vector<const Prediction*>& claims() { return claims_; }

  std::optional<size_t> document_of(const Prediction& prediction) {
    // An id that is only a line's number may be another document's.
    if (const auto same = by_id_.find(prediction.id); same != by_id_.end()) {
      if (prediction.text.empty() ||
          OverlapIndex({gold_[same->second].text}).find(prediction.text)) {
        return same->second;
      }
    }
    if (prediction.text.empty()) return std::nullopt;
    const auto found = index_.find(prediction.text);
    if (!found) return std::nullopt;
    // Documents with the same text take such predictions in turn.
    auto& twins = twins_.at(*found);
    while (twins.size() > 1 && claims_[twins.back()] != nullptr) {
      twins.pop_back();
    }
    return twins.back();
  }

 private:
  const std::vector<Document>& gold_;
  OverlapIndex index_;
  std::map<std::string, size_t> by_id_;
  std::map<size_t, std::vector<size_t>> twins_;  // The last comes first.
  std::vector<const Prediction*> claims_;
  std::vector<size_t> first_twins_;
};

/// Equal for the same relations in any order.
std::string relations_key(const std::vector<Relation>& relations) {
  std::set<std::vector<std::string>> distinct;
  for (const auto& relation : relations) {
    std::vector<std::string> values;
    values.reserve(relation.size());
    for (const auto& field : relation)
      values.push_back(comparable(field.value));
    distinct.insert(std::move(values));
  }
  return to_text(Json(distinct));
}

bool say_the_same(const Prediction& one, const Prediction& other) {
  const auto counts =
      GoldRelations({.relations = one.relations}).score(other.relations);
  return counts.at("fp") == 0 && counts.at("fn") == 0;
}

}  // namespace

std::vector<Prediction> read_predictions(
    const std::filesystem::path& path,
    const std::function<
        std::vector<std::string>(const Json&, const FilePlace&)>& fields_of) {
  LineReader lines(path);
  const auto first = lines.peek();
  if (!first) throw InputError(path.string() + " has no predictions");
  std::vector<Prediction> predictions;
  if (!trimmed(*first).starts_with('{')) {
    if (!is_pubtator_title(*first)) {
      lines.refuse(
          "expected JSON Lines, as `predict` writes with --format jsonl or "
          "cup, or PubTator with its title lines");
    }
    const FilePlace place{path.string()};
    for (auto& one :
         read_pubtator(path, fields_of(nullptr, place).size()).documents) {
      predictions.push_back({place, std::move(one.id), std::move(one.text),
                             nullptr, std::move(one.relations)});
    }
    return predictions;
  }
  while (const auto line = lines.next()) {
    Prediction prediction{.place = lines.place()};
    const auto& place = prediction.place;
    const auto record = parse_json_line(*line, place);
    const auto& id = member(record, "id");
    if (!id.is_null()) prediction.id = text_in(id, "\"id\"", place);
    if (id.is_null() || record.contains("text") ||
        record.contains("abstract")) {
      prediction.text = text_of_record(record, place);
    }
    prediction.task = member(record, "task");
    prediction.relations =
        predicted_relations(record, fields_of(prediction.task, place), place);
    predictions.push_back(std::move(prediction));
  }
  return predictions;
}

ScoredPredictions score_predictions(const std::vector<Prediction>& predictions,
                                    const std::vector<Document>& gold) {
  ScoredPredictions scored;
  PredictionMatcher matcher(gold);
  for (const auto& prediction : predictions) {
    const auto document = matcher.document_of(prediction);
    if (!document) {
      const auto& place = prediction.place.name;
      scored.unknown.push_back(
          prediction.id.empty() ? "line " + place.substr(place.rfind(':') + 1)
                                : prediction.id);
      continue;
    }
    auto& claim = matcher.claims()[*document];
    if (claim == nullptr) {
      claim = &prediction;
    } else if (say_the_same(*claim, prediction)) {
      scored.repeated.push_back(gold[*document].id);
    } else {
      prediction.place.refuse(fmt::format(
          "document '{}' has another, different prediction at {}; keep one",
          gold[*document].id, claim->place.name));
    }
  }
  const Prediction nothing;
  std::vector<PairedExample> pairs;
  for (size_t i = 0; i < gold.size(); ++i) {
    const auto* claim = matcher.claims()[i];
    if (claim == nullptr) scored.missing.push_back(gold[i].id);
    const auto& relations = (claim != nullptr ? *claim : nothing).relations;
    add_counts(GoldRelations(gold[i]).score(relations), scored.totals);
    auto& pair = pairs.emplace_back(gold[i].id, matcher.twin_key(i),
                                    relations_key(gold[i].relations),
                                    relations_key(relations));
    if (claim == nullptr) continue;
    pair.position = static_cast<size_t>(claim - predictions.data());
    pair.by_id = claim->id == gold[i].id;
  }
  refuse_guessed_twins(pairs);
  return scored;
}

}  // namespace ablate

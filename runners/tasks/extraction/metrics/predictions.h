#pragma once

// Scoring a file of predicted relations, whoever made it.

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "common/json.h"
#include "common/tables/lines.h"
#include "runners/kit/datasets/document.h"
#include "schema/counts.h"

namespace ablate {

struct Prediction {
  FilePlace place;
  std::string id;    // May be empty, if it has a text.
  std::string text;  // May be empty, if it has an id.
  Json task;         // A name, the Cup's number, or null.
  std::vector<Relation> relations;
};

/// Reads what `ablate predict` writes as JSON Lines, a Cup submission, or
/// PubTator, as the first line shows. `fields_of` gives the fields of the task
/// that a prediction names. Throws InputError.
std::vector<Prediction> read_predictions(
    const std::filesystem::path& path,
    const std::function<std::vector<std::string>(const Json& task,
                                                 const FilePlace&)>& fields_of);

struct ScoredPredictions {
  Counts totals;
  std::vector<std::string> missing;   // Gold with no prediction: all missed.
  std::vector<std::string> unknown;   // Predictions with no gold: not scored.
  std::vector<std::string> repeated;  // Gold predicted alike again: once.
};

/// A prediction belongs to the document with its id, unless their texts differ,
/// and otherwise to the one with its text. Throws InputError if a document has
/// two that disagree, or as refuse_guessed_twins() does.
ScoredPredictions score_predictions(const std::vector<Prediction>& predictions,
                                    const std::vector<Document>& gold);

}  // namespace ablate

#pragma once

// Which row of a table of predictions answers which gold example.

#include <optional>

#include "schema/use.h"

namespace ablate {

struct GoldExample {
  std::string id;
  Json input;  // Texts, by the names of their columns.
  Json truth;  // Equal in examples that score any answer alike.
};

struct MatchedAnswers {
  std::vector<std::optional<std::string>> answers;  // By gold example.
  std::vector<std::string> unknown;   // Names the rows that answer none.
  std::vector<std::string> altered;   // Ids of gold that those have.
  std::vector<std::string> bare_ids;  // All ids, if no row has an input.
};

/// Reads the request's file, whose rows have text under `answer`, and an `id`,
/// an input or both. Ids are often row numbers, so they count only where the
/// inputs bear them out. Throws InputError if a guess would change the score.
MatchedAnswers match_answers(const ScoreRequest& request,
                             const std::string& answer,
                             const std::vector<GoldExample>& gold);

}  // namespace ablate

#pragma once

// Which row of a table of predictions answers which gold example.

#include <optional>

#include "schema/use.h"

namespace ablate {

struct MatchedAnswers {
  std::vector<std::optional<std::string>> answers;  // By gold example.
  size_t unknown = 0;                               // Rows that answer none.
};

/// Reads the request's file, whose rows have text under `answer`, and an `id`,
/// an input or both. Each of `gold` has an `id`, and its input in other
/// members. Ids are often row numbers, so a row belongs to the gold with its id
/// only if their inputs do not differ, and otherwise to one with its input.
/// Throws InputError.
MatchedAnswers match_answers(const ScoreRequest& request,
                             const std::string& answer,
                             const std::vector<Json>& gold);

}  // namespace ablate

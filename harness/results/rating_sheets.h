#pragma once

// A sheet is one page of replies as a rater was shown it. It is stored before
// it is shown and never changes, so its scores are filed by what the rater saw,
// whatever has happened to the study since.

#include "common/json.h"
#include "harness/results/links.h"

namespace ablate {

struct RatingSheet {
  std::int64_t id = 0;
  std::vector<std::string> prompts;  // The distinct ones, shortest first.
  Json criteria;                     // Each with a `name` and a `question`.
  std::vector<std::string> outputs;  // Distinct, and shuffled.
  /// By output and criterion; zero where the rater has given none.
  std::vector<std::vector<int>> scores;
};

struct RatingWork {
  size_t conversations = 0;
  size_t finished = 0;
  bool more_to_come = false;  // Some cell's run has yet to end.
  // Why pages that the rater had scored lack scores again, or are gone.
  bool replies_changed = false;
  bool criteria_changed = false;
  std::optional<std::int64_t> next_sheet;
};

struct SavedSheet {
  std::int64_t id = 0;
  std::string opening;  // Of its prompt, or else of its first reply.
};

struct GivenScore {
  size_t output = 0;
  size_t criterion = 0;
  int score = 0;
};

class RatingSheets {
 public:
  RatingSheets(Database& database, Visitor rater)
      : database_(database), rater_(std::move(rater)) {}

  /// With `make_next`, stores the first sheet that lacks a score, if any does.
  RatingWork work(bool make_next) const;

  /// Those on which the rater has given a score, oldest first.
  std::vector<SavedSheet> saved() const;

  /// Throws NotFound unless it is this rater's.
  RatingSheet load(std::int64_t id) const;

  /// Stores them all, in the place of any given before, or throws.
  void store(const RatingSheet& sheet,
             const std::vector<GivenScore>& scores) const;

 private:
  Database& database_;
  Visitor rater_;
};

}  // namespace ablate

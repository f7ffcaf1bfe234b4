#pragma once

// What `ablate score` does, whatever the runner. Errors are InputErrors.

#include <functional>

#include "runners/kit/planning/task.h"
#include "runners/kit/use/answer_file.h"
#include "schema/use.h"

namespace ablate {

/// The split of a study that predictions are scored against.
class Gold {
 public:
  /// Throws SettingError, also if the cells differ in that split.
  Gold(const Runner& runner, const ScoreRequest& request, size_t& cell);

  /// A task's split, or one of its named test sets.
  struct Target {
    std::string name;  // As in reports, and for --task.
    Task task;
    std::string split;
    std::vector<size_t> cells;  // Those that have it.
  };

  /// All that the study has, whatever --task says.
  const std::vector<Target>& targets() const { return targets_; }

  /// The one that --task names, or the only one.
  const Target& chosen() const;

  /// Settings with only this one, in which that target's cells must agree.
  Json agreed(const std::string& setting) const;

  Dataset load(const Target& target);
  std::vector<Example> examples() { return load(chosen()).documents; }

 private:
  void add(Target target);

  const Runner& runner_;
  const ScoreRequest& request_;
  size_t& cell_;  // The cell that an error belongs to.
  std::vector<Target> targets_;
};

/// The rows as JSON, or as a table of these columns. The first column names the
/// row, and a row may lack the others.
std::string scores_text(const ScoreRequest& request, const Json& rows,
                        const std::vector<std::string>& columns);

/// The counts, as whole numbers, and the scores that follow from them.
Json row_of_counts(const Counts& counts);

/// `missing` has the ids of the gold without a prediction, and `unknown` names
/// the predictions without gold. Throws InputError if all gold is missing.
std::vector<std::string> unmatched_notes(
    const ScoreRequest& request, size_t gold,
    const std::vector<std::string>& missing,
    const std::vector<std::string>& unknown);

struct ScoredAnswers {
  Scores scores;
  std::vector<std::string> notes;

  /// A row for each of these metrics that has a score. By default they are all,
  /// with those of single classes last.
  UseAnswer shown(const ScoreRequest& request,
                  std::vector<std::string> metrics = {}) const;
};

/// The counts of the answer to one of the gold, which is empty if it has none.
using AnswerCounts = std::function<Counts(size_t, const std::string& answer)>;

/// Scores what match_answers() finds for `gold`, which is made from `target`.
ScoredAnswers score_answers(const ScoreRequest& request,
                            const Gold::Target& target,
                            const std::string& answer,
                            const std::vector<GoldExample>& gold,
                            const AnswerCounts& counts_of);

}  // namespace ablate

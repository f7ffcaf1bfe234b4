#pragma once

#include "runners/tasks/tagging/readers/sentences.h"
#include "schema/counts.h"

namespace ablate {

/// Exact spans with their types, micro-averaged.
class EntityScorer {
 public:
  /// Returns the sentence's own `tp`, `fp` and `fn`.
  Counts add(const std::vector<Entity>& gold,
             const std::vector<Entity>& predicted);

  const Counts& totals() const { return totals_; }
  const std::map<std::string, Counts>& by_type() const { return by_type_; }

 private:
  Counts totals_;
  std::map<std::string, Counts> by_type_;
};

struct ScoredSentences {
  EntityScorer scorer;
  std::vector<std::string> missing;  // Gold with no prediction: all missed.
  std::vector<std::string> unknown;  // Predictions with no gold: not scored.
};

/// A prediction belongs to the gold with its text, whatever their spacing.
/// Equal texts pair up by id, or else in order. Throws InputError as
/// refuse_guessed_twins() does.
ScoredSentences score_sentences(const std::vector<Sentence>& predictions,
                                const std::vector<Sentence>& gold);

/// The text with each entity as ⟦TYPE: name⟧, which reports highlight. One that
/// overlaps an earlier one follows that.
std::string marked_text(const std::string& text, std::vector<Entity> entities);

}  // namespace ablate

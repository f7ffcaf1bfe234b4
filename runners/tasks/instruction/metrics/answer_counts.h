#pragma once

// From what a model made of an example to its record, as `predict` writes it,
// and from a record to its counts.

#include "runners/tasks/instruction/metrics/final_answer.h"
#include "runners/tasks/instruction/readers/instructions.h"

namespace ablate {

/// Has the likeliest choice as its `output`. `losses` are the choices' negative
/// log-likelihoods.
Json choice_record(const Conversation& conversation,
                   std::span<const double> losses);

/// The choice that another system's output names, in any case, and a letter
/// also as in "(b)"; empty for an empty output. Throws InputError if it names
/// none.
std::string choice_meant(const Conversation& conversation,
                         std::string_view output);

class AnswerScorer {
 public:
  /// `pattern` is empty if the study has none. Throws InputError.
  explicit AnswerScorer(const std::string& pattern);

  /// A question with choices needs no text, unless a pattern is to search it.
  bool needs_text(const Conversation& conversation) const {
    return pattern_ || choices_of(conversation).empty();
  }

  /// Has that text as its `output`, and any final `answer`.
  Json text_record(std::string_view text, bool finished) const;

  /// All that the record allows; it may have no more than an `output`.
  Counts counts(const Conversation& conversation, const Json& record) const;

  /// The scores that a model's record of this example gives.
  std::vector<std::string> metrics(const Conversation& conversation,
                                   bool generates) const;

 private:
  std::optional<AnswerPattern> pattern_;
};

}  // namespace ablate

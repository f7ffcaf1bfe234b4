#pragma once

// How likely a model finds given answers.

#include "model_zoo/tokenizer/tokenizer.h"
#include "runners/kit/runner.h"
#include "runners/kit/training/answer_loss.h"

namespace ablate {

/// The answers of one example, each after its own prompt.
struct AnsweredPrompts {
  std::vector<AnsweredPrompt> prompts;
  bool truncated = false;
  /// That of the last prompt, if it is known from reading it for another end.
  std::optional<double> last_loss;
};

/// Is asked for each example in turn, so that only a batch's tokens exist at
/// once, however long a beginning they all repeat.
using AnswersOf = std::function<AnsweredPrompts(size_t example)>;

/// By example, the negative log-likelihood of each answer, with no smoothing.
/// Throws Diverged.
std::vector<std::vector<double>> answer_losses(const CausalModel& model,
                                               size_t examples,
                                               const AnswersOf& answers_of);

/// The same, per token of all the answers.
double loss_per_token(const CausalModel& model,
                      std::span<const AnsweredPrompt> prompts);

/// Each example's counts for perplexity, and the fact `tokenization`. Two
/// models' perplexities can be compared if they cut the answers into the same
/// pieces, whatever ids they give those.
Evaluation evaluate_likelihood(const CausalModel& model,
                               const Tokenizer& tokenizer, size_t examples,
                               const AnswersOf& answers_of);

using KnownLosses = std::vector<std::optional<double>>;

/// A model that writes answers. It need write none to be validated by its loss
/// or its perplexity.
class AnsweringModel : public TaskModel {
 public:
  std::optional<double> validate(const Split& split,
                                 const std::string& metric) final;

 protected:
  /// What evaluate_likelihood() gives for the examples' right answers.
  /// `last_losses` is empty, or has the `last_loss` of each.
  virtual Evaluation likelihoods(Examples examples,
                                 const KnownLosses& last_losses) const = 0;
};

}  // namespace ablate

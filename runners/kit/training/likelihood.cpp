#include "runners/kit/training/likelihood.h"

#include <ATen/core/grad_mode.h>

#include <cmath>
#include <numeric>

#include "common/digest.h"

namespace ablate {
namespace {

/// These bound the activations that exist at once.
constexpr size_t kAnswerTokensAtOnce = 512;
constexpr size_t kTokensAtOnce = 4096;

std::vector<double> losses_of_batch(const CausalModel& model,
                                    std::span<const AnsweredPrompt> prompts) {
  const at::NoGradGuard no_gradients;
  std::vector<Sequence> sequences;
  std::vector<std::span<const Token>> answers;
  for (const auto& prompt : prompts) {
    sequences.push_back(prompt.sequence());
    answers.push_back(prompt.answer());
  }
  return model.losses_of(answers, model.final_states_of(sequences));
}

/// Answers that are computed together.
struct AnswerBatch {
  std::vector<AnsweredPrompt> prompts;
  std::vector<size_t> examples;  // Of each.
  size_t read = 0;
  size_t written = 0;

  void add(AnsweredPrompt prompt, size_t example) {
    // What a prompt shares with the one before, such as shots, is read once.
    const auto before = prompts.empty() ? std::span<const Token>()
                                        : prompts.back().sequence().tokens;
    read +=
        prompt.tokens.end() - std::ranges::mismatch(prompt.tokens, before).in1;
    if (prompts.empty() || prompt.source != prompts.back().source)
      read += prompt.source.size();
    written += prompt.answer().size();
    prompts.push_back(std::move(prompt));
    examples.push_back(example);
  }

  bool is_full() const {
    return written >= kAnswerTokensAtOnce || read >= kTokensAtOnce;
  }
};

}  // namespace

std::vector<std::vector<double>> answer_losses(const CausalModel& model,
                                               size_t examples,
                                               const AnswersOf& answers_of) {
  std::vector<std::vector<double>> losses(examples);
  AnswerBatch batch;
  const auto compute = [&] {
    for (size_t i = 0;
         const double loss : losses_of_batch(model, batch.prompts))
      losses[batch.examples[i++]].push_back(loss);
    batch = {};
  };
  for (size_t example = 0; example < examples; ++example) {
    for (auto& prompt : answers_of(example).prompts) {
      batch.add(std::move(prompt), example);
      if (batch.is_full()) compute();
    }
  }
  if (!batch.prompts.empty()) compute();
  return losses;
}

double loss_per_token(const CausalModel& model,
                      std::span<const AnsweredPrompt> prompts) {
  const auto alone = [&](size_t i) { return AnsweredPrompts{{prompts[i]}}; };
  double sum = 0;
  for (const auto& own : answer_losses(model, prompts.size(), alone))
    sum += own.front();
  size_t tokens = 0;
  for (const auto& prompt : prompts) tokens += prompt.answer().size();
  return sum / static_cast<double>(tokens);
}

Evaluation evaluate_likelihood(const CausalModel& model,
                               const Tokenizer& tokenizer, size_t examples,
                               const AnswersOf& answers_of) {
  Evaluation evaluation;
  evaluation.examples.resize(examples);
  std::string pieces;
  const auto losses = answer_losses(model, examples, [&](size_t i) {
    auto answers = answers_of(i);
    auto& counts = evaluation.examples[i].counts;
    counts["truncated"] = answers.truncated ? 1 : 0;
    for (const auto& prompt : answers.prompts) {
      counts["tokens"] += static_cast<double>(prompt.answer().size());
      for (const Token token : prompt.answer())
        pieces += tokenizer.decode({&token, 1}) + '\0';
    }
    counts["nll"] = answers.last_loss.value_or(0);
    if (answers.last_loss) answers.prompts.pop_back();
    return answers;
  });
  for (size_t i = 0; i < examples; ++i) {
    evaluation.examples[i].counts["nll"] +=
        std::reduce(losses[i].begin(), losses[i].end());
  }
  evaluation.facts["tokenization"] = sha256(pieces).substr(0, 12);
  return evaluation;
}

std::optional<double> AnsweringModel::validate(const Split& split,
                                               const std::string& metric) {
  if (metric != "perplexity" && metric != "loss") return std::nullopt;
  Counts totals;
  for (const auto& one : likelihoods(split.examples, {}).examples)
    add_counts(one.counts, totals);
  const double loss = totals.at("nll") / totals.at("tokens");
  if (metric == "loss") return loss;
  return std::min(std::exp(loss), std::numeric_limits<double>::max());
}

}  // namespace ablate

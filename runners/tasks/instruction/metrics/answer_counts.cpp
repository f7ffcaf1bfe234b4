#include "runners/tasks/instruction/metrics/answer_counts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "common/errors.h"
#include "common/text.h"
#include "runners/tasks/instruction/metrics/output_counts.h"

namespace ablate {
namespace {

/// Of equal ones, the first.
const std::string& likeliest(const std::vector<std::string>& choices,
                             std::span<const double> losses) {
  return choices.at(std::ranges::min_element(losses) - losses.begin());
}

}  // namespace

Json choice_record(const Conversation& conversation,
                   std::span<const double> losses) {
  const auto choices = choices_of(conversation);
  return {{"output", likeliest(choices, losses)}, {"choice_losses", losses}};
}

std::string choice_meant(const Conversation& conversation,
                         std::string_view output) {
  std::string given(trimmed(output));
  const auto choices = choices_of(conversation);
  if (given.empty() || std::ranges::count(choices, given) > 0) return given;
  // Only a letter can do without its punctuation: -2 is not 2.
  const auto bare = letters_and_digits(given);
  const bool is_letter = bare.size() == 1 && bare[0] >= 'a' && bare[0] <= 'z';
  const auto alike = [&](const std::string& choice) {
    return comparable(choice) == (is_letter ? bare : comparable(given));
  };
  if (std::ranges::count_if(choices, alike) == 1)
    return *std::ranges::find_if(choices, alike);
  throw InputError(fmt::format(
      "the output '{}' is none of the choices of example {}: {}. Write one of "
      "those or nothing, or set answer_pattern to find it in a text",
      whole_characters(given, 60), conversation.id, fmt::join(choices, ", ")));
}

AnswerScorer::AnswerScorer(const std::string& pattern) {
  if (!pattern.empty()) pattern_.emplace(pattern);
}

Json AnswerScorer::text_record(std::string_view text, bool finished) const {
  const std::string output(trimmed(text));
  Json record{{"output", output}, {"unfinished", !finished}};
  if (!pattern_) return record;
  const auto answer = pattern_->find(output);
  record["answer"] = answer ? Json(*answer) : Json();
  return record;
}

Counts AnswerScorer::counts(const Conversation& conversation,
                            const Json& record) const {
  const auto references = references_of(conversation);
  const std::string output(trimmed(record.value("output", "")));
  Counts counts;
  const auto add_choice = [&](const char* name, const std::string& choice) {
    add_mean(name, std::ranges::count(references, choice) > 0 ? 1 : 0, counts);
  };
  const bool weighed = record.contains("choice_losses");
  if (weighed) {
    const auto choices = choices_of(conversation);
    std::vector<double> losses = record["choice_losses"];
    add_choice("choice_accuracy", likeliest(choices, losses));
    for (size_t i = 0; i < losses.size(); ++i)
      losses[i] /= static_cast<double>(characters_of(choices[i]).size());
    add_choice("choice_accuracy_norm", likeliest(choices, losses));
  } else if (!needs_text(conversation)) {
    add_choice("choice_accuracy", output);
  }
  const bool written = record.contains("unfinished");
  if (written) counts["unfinished"] = record["unfinished"] == true ? 1 : 0;
  if (written ||
      (!weighed && record.contains("output") && needs_text(conversation))) {
    counts.merge(output_counts(output, references));
    if (pattern_) counts.merge(pattern_->counts(output, references));
  }
  return counts;
}

std::vector<std::string> AnswerScorer::metrics(const Conversation& conversation,
                                               bool generates) const {
  std::vector<std::string> names{"perplexity"};
  if (!choices_of(conversation).empty())
    names.insert(names.end(), {"choice_accuracy", "choice_accuracy_norm"});
  if (!generates || !needs_text(conversation)) return names;
  if (pattern_) names.emplace_back("answer_accuracy");
  names.insert(names.end(), {"exact_match", "squad_exact_match", "token_f1",
                             "rouge_l", "chrf", "bleu"});
  return names;
}

}  // namespace ablate

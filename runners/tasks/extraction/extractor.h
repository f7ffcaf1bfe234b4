#pragma once

#include "model_zoo/decoding/greedy.h"
#include "runners/tasks/extraction/prompts.h"
#include "runners/tasks/extraction/settings.h"

namespace ablate {

struct Extracted {
  std::string prompt;  // The user's turn that asked for the relations.
  std::string output;  // All that the model wrote; entities first, if any.
  std::vector<Tuple> tuples;
  bool truncated = false;   // A prompt was cut to fit.
  bool unfinished = false;  // An answer ran into max_new_tokens.
  bool unparseable = false;
  bool unparseable_entities = false;
};

/// What can go wrong with a text, as counts and predictions name it.
struct Problem {
  const char* name;
  bool Extracted::* flag;
  const char* meaning;
};
constexpr Problem kProblems[] = {
    {"unparseable", &Extracted::unparseable,
     "unparseable: not just well-formed tuples"},
    {"unparseable_entities", &Extracted::unparseable_entities,
     "with unparseable entities"},
    {"truncated", &Extracted::truncated, "truncated: cut to fit max_length"},
    {"unfinished", &Extracted::unfinished,
     "unfinished: ran into max_new_tokens"}};

/// Inference for one task, in any format. It is given only texts, so no gold
/// entity can reach a prompt.
class Extractor {
 public:
  Extractor(const CausalModel& model, const Chat& chat,
            const RelationTask& task, Prompting prompting,
            const ExtractionSettings& settings);

  /// `adapters` is as in GreedyOptions. Throws Diverged.
  std::vector<Extracted> extract(std::span<const std::string> texts,
                                 AdapterSet* adapters = nullptr) const;

  /// Per token of each text's answer, up to max_new_tokens, after the prompt
  /// that extract() would show. Throws Diverged.
  double loss(std::span<const std::string> texts,
              std::span<const std::string> answers) const;

 private:
  Prompt prompt_for(const std::string& text, const Question& question) const;

  /// With the entities that the model gave in its answers so far.
  Prompt relation_prompt(const std::string& text,
                         std::span<const Completion> so_far) const;

  void read_answers(std::span<const Completion> answers,
                    Extracted& result) const;

  const CausalModel& model_;
  const Chat& chat_;
  const RelationTask& task_;
  Prompting prompting_;
  /// The type and wording of each question that comes before the relations'.
  std::vector<std::pair<std::string, std::string>> entity_questions_;
  size_t max_length_;
  GreedyOptions options_;
};

}  // namespace ablate

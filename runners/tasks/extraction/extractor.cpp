#include "runners/tasks/extraction/extractor.h"

#include "runners/kit/training/likelihood.h"

namespace ablate {

Extractor::Extractor(const CausalModel& model, const Chat& chat,
                     const RelationTask& task, Prompting prompting,
                     const ExtractionSettings& settings)
    : model_(model),
      chat_(chat),
      task_(task),
      prompting_(prompting),
      max_length_(settings.max_length),
      options_{.max_new_tokens = settings.max_new_tokens,
               .batch = settings.generation_batch,
               .stop_tokens = chat_.stop_tokens()} {
  if (prompting_.entity_questions) {
    std::ranges::copy(task_.entity_questions,
                      std::back_inserter(entity_questions_));
  }
}

std::vector<Extracted> Extractor::extract(std::span<const std::string> texts,
                                          AdapterSet* adapters) const {
  std::vector<Extracted> results(texts.size());
  const auto ask = [&](size_t item, std::span<const Completion> so_far) {
    std::vector<Prompt> prompts;
    if (so_far.size() == entity_questions_.size()) {
      prompts.push_back(relation_prompt(texts[item], so_far));
      results[item].prompt = prompts.back().user_turn;
    } else if (so_far.empty()) {
      for (const auto& [type, wording] : entity_questions_) {
        prompts.push_back(prompt_for(texts[item], {wording}));
      }
    }
    std::vector<DecodingPrompt> round;
    for (auto& prompt : prompts) {
      results[item].truncated |= prompt.truncated;
      round.push_back({std::move(prompt.tokens)});
    }
    return round;
  };
  auto options = options_;
  options.adapters = adapters;
  const auto answers = decode_in_rounds(model_, texts.size(), ask, options);
  for (size_t i = 0; i < texts.size(); ++i)
    read_answers(answers[i], results[i]);
  return results;
}

double Extractor::loss(std::span<const std::string> texts,
                       std::span<const std::string> answers) const {
  const auto ask = [&](size_t item, std::span<const Completion> so_far) {
    std::vector<DecodingPrompt> round;
    if (!so_far.empty()) return round;
    for (const auto& [type, wording] : entity_questions_) {
      round.push_back({prompt_for(texts[item], {wording}).tokens});
    }
    return round;
  };
  const auto entities = decode_in_rounds(model_, texts.size(), ask, options_);

  std::vector<AnsweredPrompt> prompts;
  for (size_t i = 0; i < texts.size(); ++i) {
    auto answer = chat_.answer(answers[i]);
    answer.resize(std::min(answer.size(), options_.max_new_tokens));
    auto& whole =
        prompts.emplace_back(relation_prompt(texts[i], entities[i]).tokens);
    whole.prompt_length = whole.tokens.size();
    std::ranges::copy(answer, std::back_inserter(whole.tokens));
  }
  return loss_per_token(model_, prompts);
}

Prompt Extractor::prompt_for(const std::string& text,
                             const Question& question) const {
  return make_prompt(chat_, text, question, max_length_,
                     options_.max_new_tokens);
}

Prompt Extractor::relation_prompt(const std::string& text,
                                  std::span<const Completion> so_far) const {
  Question question{relation_question(prompting_, task_)};
  for (size_t i = 0; i < so_far.size(); ++i) {
    const auto answer = chat_.tokenizer().decode(so_far[i].tokens);
    std::vector<std::string> names;
    for (const auto& tuple : parse_tuples(answer).tuples) {
      std::ranges::copy(tuple, std::back_inserter(names));
    }
    question.entities.push_back(
        EntityList::of(entity_questions_[i].first, names, task_));
  }
  return prompt_for(text, question);
}

void Extractor::read_answers(std::span<const Completion> answers,
                             Extracted& result) const {
  result.unfinished = !std::ranges::all_of(answers, &Completion::stopped);
  Entities as_written;
  for (size_t i = 0; i < entity_questions_.size(); ++i) {
    const auto answer = chat_.tokenizer().decode(answers[i].tokens);
    result.unparseable_entities |= !read_listing(answer, 1, task_).well_formed;
    as_written.push_back({entity_questions_[i].first, {answer}});
  }
  const auto last = chat_.tokenizer().decode(answers.back().tokens);
  result.output = as_written.empty() ? last : write_steps(as_written, last);

  Listing relations;
  if (prompting_.stepwise) {
    auto steps = read_steps(last, task_);
    relations = std::move(steps.relations);
    result.unparseable_entities = !steps.entities_well_formed;
  } else {
    relations = read_listing(last, task_.field_count(), task_);
  }
  result.tuples = std::move(relations.tuples);
  result.unparseable = !relations.well_formed;
}

}  // namespace ablate

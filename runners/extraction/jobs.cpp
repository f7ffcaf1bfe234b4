#include <map>

#include "model_zoo/decoding/greedy.h"
#include "model_zoo/families/family.h"
#include "runners/corpora/text.h"
#include "runners/extraction/extraction.h"
#include "runners/extraction/formats.h"
#include "runners/extraction/prompts.h"
#include "runners/training/answer_loss.h"

namespace ablate {
namespace {

std::vector<Task> tasks_of(const Json& job) {
  std::vector<Task> tasks;
  for (const auto& [name, task] : job.at("tasks").items()) {
    tasks.emplace_back(name, task, job.at("directory").get<std::string>());
  }
  return tasks;
}

std::filesystem::path model_folder_of(const Json& job) {
  return job.at("model").get<std::string>();
}

std::unique_ptr<CausalModel> model_of(const Json& job) {
  return load_model(model_folder_of(job), placement_of(job));
}

/// Ordered by content, because a task's name is no part of a training's key.
std::vector<Lesson> joint_lessons(const Json& job) {
  std::multimap<std::string, std::vector<Lesson>> by_digest;
  for (const auto& task : tasks_of(job)) {
    auto lessons = lessons_for(task, job.at("format"));
    auto digest = digest_of_lessons(lessons);
    by_digest.emplace(std::move(digest), std::move(lessons));
  }
  std::vector<Lesson> all;
  for (auto& [digest, lessons] : by_digest) {
    std::ranges::move(lessons, std::back_inserter(all));
  }
  return all;
}

}  // namespace

void train_extraction(const Attempt& attempt) {
  const Chat chat(model_folder_of(attempt.job));
  const size_t max_length = attempt.job.at("settings").at("max_length");
  std::vector<AnswerLoss::Item> items;
  size_t prompts = 0;
  size_t truncated = 0;
  for (const auto& [text, exchanges] : joint_lessons(attempt.job)) {
    auto& item = items.emplace_back();
    for (const auto& exchange : exchanges) {
      const auto answer = chat.answer(exchange.answer);
      const auto prompt =
          make_prompt(chat, text, exchange.question, max_length, answer.size());
      item.push_back({prompt.tokens, prompt.tokens.size()});
      std::ranges::copy(answer, std::back_inserter(item.back().tokens));
      ++prompts;
      truncated += prompt.truncated ? 1 : 0;
    }
  }
  const auto model = model_of(attempt.job);
  fine_tune(attempt, *model, AnswerLoss(*model, std::move(items)),
            {{"training_prompts", prompts},
             {"truncated_training_prompts", truncated}});
}

void evaluate_extraction(const Attempt& attempt) {
  const auto& settings = attempt.job.at("settings");
  const Chat chat(model_folder_of(attempt.job));
  const GreedyOptions options{.max_new_tokens = settings.at("max_new_tokens"),
                              .batch = settings.at("generation_batch"),
                              .stop_tokens = chat.stop_tokens()};
  const auto task = tasks_of(attempt.job).at(0);

  struct Case {
    std::string split;
    Document document;
    Prompt prompt;
  };
  std::vector<Case> cases;
  std::vector<Tokens> prompts;
  for (const auto& split : task.scored_splits()) {
    for (auto& document : task.read(split)) {
      auto prompt =
          make_prompt(chat, document.text, task.question(),
                      settings.at("max_length"), options.max_new_tokens);
      prompts.push_back(prompt.tokens);
      cases.push_back({split, std::move(document), std::move(prompt)});
    }
  }

  const auto needs = attempt.job.value("needs", Json::array());
  const auto model = load_for_inference(
      model_folder_of(attempt.job), placement_of(attempt.job),
      needs.empty() ? "" : epochs_in(display(needs[0])).back().weights);
  const auto truncated = std::ranges::count_if(
      cases, [](const Case& one) { return one.prompt.truncated; });
  report_facts(attempt, model->placement(),
               {{"evaluation_prompts", cases.size()},
                {"truncated_evaluation_prompts", truncated}});

  const auto completions = decode_greedily(*model, prompts, options);
  for (size_t i = 0; i < cases.size(); ++i) {
    const auto& [split, document, prompt] = cases[i];
    const GoldRelations gold(document);
    const auto output = chat.tokenizer().decode(completions[i].tokens);
    auto counts = score_output(output, gold, task);
    counts["truncated"] = prompt.truncated ? 1 : 0;
    counts["unfinished"] = completions[i].stopped ? 0 : 1;
    auto listed = gold.named();
    std::ranges::copy(gold.unnameable(), std::back_inserter(listed));
    attempt.events.write(ExampleEvent{.scope = {split, task.name()},
                                      .example = document.id,
                                      .counts = std::move(counts),
                                      .input = prompt.user_turn,
                                      .output = output,
                                      .gold = answer_listing(listed, task)});
  }
}

Counts score_output(const std::string& output, const GoldRelations& gold,
                    const Task& task) {
  const auto [tuples, leftovers] = parse_tuples(output);
  const bool well_formed = !leftovers && !tuples.empty() &&
                           std::ranges::all_of(tuples, [&](const Tuple& tuple) {
                             return tuple.size() == task.field_count();
                           });
  const bool says_none = comparable(output) == comparable(task.empty_answer());
  auto counts = gold.score(tuples);
  counts["unparseable"] = well_formed || says_none ? 0 : 1;
  return counts;
}

}  // namespace ablate

#include "runners/tasks/extraction/model.h"

#include "model_zoo/tuning/adapter_set.h"
#include "runners/tasks/extraction/metrics/relations.h"
#include "runners/tasks/extraction/use.h"

namespace ablate {
namespace {

/// What someone needs to ask the model as it was evaluated.
Json usage_of(const RelationTask& task, const Prompting& prompting) {
  Question question{relation_question(prompting, task)};
  Json usage{{"fields", task.fields}, {"empty_answer", task.empty_answer}};
  if (prompting.entity_questions) {
    for (const auto& [type, wording] : task.entity_questions) {
      usage["entity_prompts"][type] = user_turn("{text}", {wording});
      question.entities.push_back({type, {"{" + type + "}"}});
    }
  }
  usage["prompt"] = user_turn("{text}", question);
  return usage;
}

std::vector<std::string> texts_of(Examples examples) {
  std::vector<std::string> texts(examples.size());
  std::ranges::transform(examples, texts.begin(), &Example::text);
  return texts;
}

class ExtractionModel final : public TaskModel {
 public:
  explicit ExtractionModel(const ModelContext& context)
      : context_(context),
        settings_(extraction_fields().read(context.settings())),
        task_(RelationTask::of(*context.tasks.front())),
        prompting_(prompting_of(context.job, task_)),
        chat_(context.model_folder()),
        model_(load_model(context.model_folder(), context.placement(),
                          context.weights)),
        extractor_(*model_, chat_, task_, prompting_, settings_) {}

  Model& model() override { return *model_; }

  TrainingSetup training(Examples examples) override {
    std::vector<AnswerLoss::Item> items;
    size_t prompts = 0;
    size_t truncated = 0;
    for (const auto* own : context_.tasks) {
      const auto task = RelationTask::of(*own);
      const auto prompting = prompting_of(context_.job, task);
      for (const auto& example : examples) {
        if (example.task != own) continue;
        items.push_back(item_for(
            training_example_for(example.as<Document>(), prompting, task),
            chat_, settings_.max_length, truncated));
        prompts += items.back().size();
      }
    }
    return {std::make_unique<AnswerLoss>(*model_, std::move(items)),
            {{"training_documents", examples.size()},
             {"training_prompts", prompts},
             {"truncated_training_prompts", truncated}}};
  }

  /// The loss follows the entities that the model finds, not the gold ones.
  std::optional<double> validate(const Split& split,
                                 const std::string& metric) override {
    if (metric != "loss") return std::nullopt;
    std::vector<std::string> answers;
    for (const auto& example : qa_examples_of(split, prompting_, task_))
      answers.push_back(example.exchanges.front().answer);
    return extractor_.loss(texts_of(split.examples), answers);
  }

  Evaluation evaluate(const Split& split) override {
    auto results = extractor_.extract(texts_of(split.examples));
    return scored(split, results);
  }

  std::vector<Evaluation> evaluate_each(const Split& split,
                                        AdapterSet& adapters) override {
    std::vector<std::string> texts;
    for (size_t i = 0; i < adapters.size(); ++i)
      std::ranges::move(texts_of(split.examples), std::back_inserter(texts));
    auto results = extractor_.extract(texts, &adapters);
    const size_t each = split.examples.size();
    std::vector<Evaluation> all(adapters.size());
    for (size_t i = 0; i < all.size(); ++i)
      all[i] = scored(split, std::span(results).subspan(i * each, each));
    return all;
  }

  std::vector<Json> predict(Examples inputs) override {
    std::vector<Json> records;
    for (const auto& extracted : extractor_.extract(texts_of(inputs)))
      records.push_back(record_of(extracted, task_));
    return records;
  }

  size_t chunk_size() const override { return 8 * settings_.generation_batch; }

  ExportExtras export_extras() override {
    ExportExtras extras;
    if (const auto& own = chat_.chat_template(); own.turns_reasoning_off())
      extras.files["chat_template.jinja"] = own.source();
    auto& description = extras.files["prompts.json"];
    description["epoch"] = context_.epoch;
    for (const auto* own : context_.tasks) {
      const auto task = RelationTask::of(*own);
      description["tasks"][task.name] =
          usage_of(task, inference_prompting(context_.run_settings.at("format"))
                             .for_task(task));
    }
    return extras;
  }

 private:
  Evaluation scored(const Split& split, std::span<Extracted> results) const {
    Evaluation evaluation;
    auto& facts = evaluation.facts;
    facts["test_documents"] = split.examples.size();
    for (auto& result : results) {
      const auto& example = split.examples[evaluation.examples.size()];
      const GoldRelations gold(example.as<Document>());
      auto counts = gold.score(result.tuples);
      for (const auto& [name, flag, meaning] : kProblems) {
        if (flag == &Extracted::unparseable_entities &&
            prompting_ == Prompting{})
          continue;
        const int times = result.*flag ? 1 : 0;
        const auto fact = std::string("test_") + name;
        counts[name] = times;
        facts[fact] = facts.value(fact, 0) + times;
      }
      auto listed = gold.named();
      std::ranges::copy(gold.unnameable(), std::back_inserter(listed));
      evaluation.examples.push_back(
          {Scope{}, example.id, std::move(counts), std::move(result.prompt),
           std::move(result.output), answer_listing(listed, task_)});
    }
    return evaluation;
  }

  const ModelContext& context_;
  ExtractionSettings settings_;
  RelationTask task_;
  Prompting prompting_;
  Chat chat_;
  std::unique_ptr<CausalModel> model_;
  Extractor extractor_;
};

}  // namespace

AnswerLoss::Item item_for(const QaExample& example, const Chat& chat,
                          size_t max_length, size_t& truncated) {
  AnswerLoss::Item item;
  for (const auto& exchange : example.exchanges) {
    const auto answer = chat.answer(exchange.answer);
    const auto prompt = make_prompt(chat, example.text, exchange.question,
                                    max_length, answer.size());
    item.push_back({prompt.tokens, prompt.tokens.size()});
    std::ranges::copy(answer, std::back_inserter(item.back().tokens));
    truncated += prompt.truncated ? 1 : 0;
  }
  return item;
}

std::unique_ptr<TaskModel> load_extraction_model(const ModelContext& context) {
  return std::make_unique<ExtractionModel>(context);
}

}  // namespace ablate

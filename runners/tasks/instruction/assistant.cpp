#include <fmt/format.h>

#include <random>

#include "model_zoo/decoding/beam.h"
#include "runners/kit/training/likelihood.h"
#include "runners/tasks/instruction/metrics/answer_counts.h"
#include "runners/tasks/instruction/prompter.h"

namespace ablate {
namespace {

/// An evaluation draws them, and leaves them for `predict` to use as well.
std::vector<Message> shots_for(const ModelContext& context, size_t count) {
  if (count == 0) return {};
  const auto draw = [&] {
    auto drawn = Json::array();
    std::mt19937_64 random(context.seed());
    for (std::set<size_t> taken; taken.size() < count;) {
      const size_t place = random() % context.train.size();
      if (taken.insert(place).second)
        drawn.push_back(as_shot(context.train[place].as<Conversation>()));
    }
    return drawn;
  };
  return messages_of_shots(
      context.learned(context.evaluation_folder / "shots.json", draw));
}

class Assistant final : public AnsweringModel {
 public:
  explicit Assistant(const ModelContext& context)
      : settings_(instruction_fields().read(context.settings())),
        scorer_(settings_.answer_pattern),
        prompter_(context.model_folder(), settings_,
                  shots_for(context, settings_.shots)),
        model_(load_model(context.model_folder(), context.placement(),
                          context.weights, context.seed())) {}

  Model& model() override { return *model_; }

  TrainingSetup training(Examples examples) override {
    std::vector<AnswerLoss::Item> items;
    size_t too_long = 0;
    for (const auto& example : examples) {
      bool cut = false;
      auto item = prompter_.for_training(example.as<Conversation>(), cut);
      too_long += cut ? 1 : 0;
      if (!item.empty()) items.push_back(std::move(item));
    }
    if (items.empty())
      throw InputError("no training example has an answer within max_length");
    const size_t dropped = examples.size() - items.size();
    return {std::make_unique<AnswerLoss>(*model_, std::move(items)),
            {{"truncated_training_prompts", too_long - dropped},
             {"dropped_training_examples", dropped}}};
  }

  Evaluation evaluate(const Split& split) override {
    auto evaluation = likelihoods(split.examples);
    const auto records = answer(split.examples, last_answer_place,
                                settings_.generates_for(split));
    for (size_t i = 0; const auto& record : records) {
      const auto& conversation = split.examples[i].as<Conversation>();
      auto& example = evaluation.examples[i++];
      example.example = conversation.id;
      example.input = display(record.at("input"));
      example.gold = references_of(conversation).front();
      if (record.contains("output")) example.output = display(record["output"]);
      if (record.at("truncated")) example.counts["truncated"] = 1;
      example.counts.merge(scorer_.counts(conversation, record));
    }
    return evaluation;
  }

  std::vector<Json> predict(Examples inputs) override {
    return answer(inputs, asked_place, /*generates=*/true);
  }

  ExportExtras export_extras() override {
    const auto& chat = prompter_.chat();
    ExportExtras extras;
    extras.files["chat_template.jinja"] = prompter_.exported_template();
    extras.files["generation_config.json"] = {
        {"eos_token_id", chat.stop_tokens()},
        {"pad_token_id", chat.end_token()},
        {"max_new_tokens", settings_.max_new_tokens}};
    if (!settings_.system.empty() || settings_.shots > 0)
      extras.notes = {"The run's `system` and `shots` are not part of it."};
    if (const auto& frame = prompter_.frame())
      frame->add_to_generation(extras.files["generation_config.json"]);
    return extras;
  }

 protected:
  Evaluation likelihoods(Examples examples) const override {
    return evaluate_likelihood(
        *model_, prompter_.chat().tokenizer(), examples.size(), [&](size_t i) {
          const auto& one = examples[i].as<Conversation>();
          AnsweredPrompts answers;
          for (const size_t place : answer_places(one)) {
            answers.prompts.push_back(prompter_.for_scoring(
                one, place, one.messages[place].text, answers.truncated));
          }
          return answers;
        });
  }

 private:
  /// The completion of each example for which `prompt_of` has a prompt.
  std::vector<std::vector<Completion>> write(
      size_t examples,
      const std::function<std::optional<AnsweredPrompt>(size_t)>& prompt_of)
      const {
    const auto& chat = prompter_.chat();
    if (!prompter_.frame()) {
      const auto ask = [&](size_t i, std::span<const Completion> written) {
        auto prompt = written.empty() ? prompt_of(i) : std::nullopt;
        return prompt ? std::vector<Tokens>{std::move(prompt->tokens)}
                      : std::vector<Tokens>();
      };
      return decode_in_rounds(*model_, examples, ask,
                              {settings_.max_new_tokens,
                               settings_.generation_batch, chat.stop_tokens()});
    }
    std::vector<BeamPrompt> prompts;
    std::vector<size_t> owners;
    for (size_t i = 0; i < examples; ++i) {
      auto prompt = prompt_of(i);
      if (!prompt) continue;
      prompts.push_back({std::move(prompt->tokens), std::move(prompt->source)});
      owners.push_back(i);
    }
    std::vector<std::vector<Completion>> all(examples);
    for (size_t i = 0;
         auto& one : search_beams(*model_, prompts,
                                  {.max_new_tokens = settings_.max_new_tokens,
                                   .batch = settings_.generation_batch,
                                   .end_token = chat.end_token()})) {
      all[owners[i++]].push_back(std::move(one));
    }
    return all;
  }

  /// A record of what the model makes of each example's turn at `place_in`.
  std::vector<Json> answer(Examples examples,
                           size_t (*place_in)(const Conversation&),
                           bool generates) const {
    std::deque<bool> cut(examples.size());
    const auto losses = answer_losses(*model_, examples.size(), [&](size_t i) {
      const auto& one = examples[i].as<Conversation>();
      AnsweredPrompts choices;
      for (const auto& choice : choices_of(one))
        choices.prompts.push_back(
            prompter_.for_scoring(one, place_in(one), choice, cut[i]));
      return choices;
    });
    const auto all =
        write(examples.size(), [&](size_t i) -> std::optional<AnsweredPrompt> {
          const auto& one = examples[i].as<Conversation>();
          if (!generates || !scorer_.needs_text(one)) return std::nullopt;
          return prompter_.for_writing(one, place_in(one), cut[i]);
        });
    const auto& chat = prompter_.chat();
    std::vector<Json> records;
    for (size_t i = 0; i < all.size(); ++i) {
      const auto& one = examples[i].as<Conversation>();
      Json record{{"input", history_text(one, place_in(one))},
                  {"truncated", cut[i]}};
      if (!losses[i].empty()) record.update(choice_record(one, losses[i]));
      for (const auto& [tokens, stopped] : all[i])
        record.update(
            scorer_.text_record(chat.tokenizer().decode(tokens), stopped));
      records.push_back(std::move(record));
    }
    return records;
  }

  InstructionSettings settings_;
  AnswerScorer scorer_;
  Prompter prompter_;
  std::unique_ptr<CausalModel> model_;
};

}  // namespace

std::unique_ptr<TaskModel> load_assistant(const ModelContext& context) {
  return std::make_unique<Assistant>(context);
}

}  // namespace ablate

#include <fmt/format.h>

#include <random>

#include "model_zoo/decoding/beam.h"
#include "model_zoo/decoding/greedy.h"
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
    const auto [records, losses] =
        answer(split.examples, /*scores=*/true, settings_.generates_for(split));
    auto evaluation = likelihoods(split.examples, losses);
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
    return answer(inputs, /*scores=*/false, /*generates=*/true).records;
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
  Evaluation likelihoods(Examples examples,
                         const KnownLosses& last_losses) const override {
    return evaluate_likelihood(
        *model_, prompter_.chat().tokenizer(), examples.size(), [&](size_t i) {
          const auto& one = examples[i].as<Conversation>();
          AnsweredPrompts answers;
          if (!last_losses.empty()) answers.last_loss = last_losses[i];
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
      const std::function<std::optional<DecodingPrompt>(size_t)>& prompt_of)
      const {
    const auto& chat = prompter_.chat();
    if (!prompter_.frame()) {
      const auto ask = [&](size_t i, std::span<const Completion> written) {
        auto prompt = written.empty() ? prompt_of(i) : std::nullopt;
        return prompt ? std::vector{std::move(*prompt)}
                      : std::vector<DecodingPrompt>();
      };
      return decode_in_rounds(*model_, examples, ask,
                              {settings_.max_new_tokens,
                               settings_.generation_batch, chat.stop_tokens()});
    }
    std::vector<DecodingPrompt> prompts;
    std::vector<size_t> owners;
    for (size_t i = 0; i < examples; ++i) {
      auto prompt = prompt_of(i);
      if (!prompt) continue;
      prompts.push_back(std::move(*prompt));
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

  /// With the turn at `place` as its reference, if that would be scored after
  /// the same prompt. A template, or a lack of room, can make them differ.
  DecodingPrompt scoring_too(const DecodingPrompt& prompt,
                             const Conversation& one, size_t place) const {
    bool cut = false;
    auto scored =
        prompter_.for_scoring(one, place, one.messages[place].text, cut)
            .for_decoding();
    const bool same =
        scored.tokens == prompt.tokens && scored.source == prompt.source;
    return same ? scored : prompt;
  }

  struct Answers {
    std::vector<Json> records;
    KnownLosses losses;  // Of the right answers, where they came on the way.
  };

  /// What the model makes of each example's last answer if it `scores`, and
  /// otherwise of the turn that is asked for.
  Answers answer(Examples examples, bool scores, bool generates) const {
    const auto place_in = scores ? last_answer_place : asked_place;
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
        write(examples.size(), [&](size_t i) -> std::optional<DecodingPrompt> {
          const auto& one = examples[i].as<Conversation>();
          if (!generates || !scorer_.needs_text(one)) return std::nullopt;
          const size_t place = place_in(one);
          const auto prompt =
              prompter_.for_writing(one, place, cut[i]).for_decoding();
          return scores ? scoring_too(prompt, one, place) : prompt;
        });
    const auto& chat = prompter_.chat();
    Answers answers{.losses = KnownLosses(examples.size())};
    for (size_t i = 0; i < all.size(); ++i) {
      const auto& one = examples[i].as<Conversation>();
      Json record{{"input", history_text(one, place_in(one))},
                  {"truncated", cut[i]}};
      if (!losses[i].empty()) record.update(choice_record(one, losses[i]));
      for (const auto& [tokens, stopped, loss] : all[i]) {
        record.update(
            scorer_.text_record(chat.tokenizer().decode(tokens), stopped));
        answers.losses[i] = loss;
      }
      for (size_t choice = 0; const auto& text : choices_of(one)) {
        if (scores && text == one.messages[place_in(one)].text)
          answers.losses[i] = losses[i][choice];
        ++choice;
      }
      answers.records.push_back(std::move(record));
    }
    return answers;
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

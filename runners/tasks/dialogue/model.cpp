#include "runners/tasks/dialogue/model.h"

#include "runners/kit/training/likelihood.h"
#include "runners/tasks/dialogue/metrics/replies.h"
#include "runners/tasks/dialogue/objectives.h"
#include "runners/tasks/dialogue/settings.h"

namespace ablate {
namespace {

class DialogueModel final : public AnsweringModel {
 public:
  explicit DialogueModel(const ModelContext& context)
      : context_(context),
        settings_(dialogue_fields().read(context.settings())),
        parts_(model_parts_of(context.job)),
        framing_(parts_, settings_.max_length) {
    // TAPT's first stage trains the encoder alone.
    if (context.purpose == ModelContext::kPretrain) {
      encoder_ = load_encoder(parts_, context.placement(), {}, context.seed());
    } else {
      model_ = load_model(parts_, context.placement(), context.weights,
                          context.seed());
    }
  }

  Model& model() override { return encoder_ ? *encoder_ : *model_; }

  TrainingSetup training(Examples examples) override {
    const auto [prompts, truncated] = framed(targets_of(examples));
    std::vector<AnswerLoss::Item> items;
    std::vector<Tokens> histories;
    for (const auto& prompt : prompts) {
      items.push_back({prompt});
      histories.push_back(prompt.source);
    }
    const auto masked_loss = [&] {
      return std::make_unique<MaskedTokenLoss>(
          model(), framing_, mask_token_of(parts_).value(),
          std::move(histories), settings_.mask_share);
    };
    if (encoder_) return {masked_loss()};
    TrainingSetup setup{std::make_unique<AnswerLoss>(
        *model_, std::move(items), settings_.label_smoothing)};
    setup.facts = {
        {"training_replies", prompts.size()},
        {"truncated_training_prompts", std::ranges::count(truncated, true)}};
    if (has_mtp(context_.job)) {
      setup.objective = std::make_unique<JointLoss>(
          std::move(setup.objective), masked_loss(), settings_.mtp_weight);
    }
    return setup;
  }

  Evaluation evaluate(const Split& split) override {
    const auto targets = targets_of(split.examples);
    const bool generates = settings_.generate.contains(split.role());
    std::vector<Completion> replies;
    if (generates)
      replies = write_replies(framed(targets).prompts, /*scores=*/true);
    KnownLosses losses;
    for (const auto& one : replies) losses.push_back(one.reference_loss);
    auto evaluation = likelihoods(split.examples, losses);
    std::vector<std::vector<Words>> references;
    for (size_t i = 0; const auto& [id, history, reply] : targets) {
      auto& example = evaluation.examples[i++];
      example.example = id;
      example.input = transcript(history);
      example.gold = reply;
      references.push_back({words_of(reply)});
    }
    if (!generates) return evaluation;

    const ReplyScorer scorer(std::move(references));
    std::vector<Words> outputs;
    for (const auto& [tokens, stopped, loss] : replies) {
      const size_t i = outputs.size();
      auto& example = evaluation.examples[i];
      example.output = framing_.text_of(tokens);
      example.counts["unfinished"] = stopped ? 0 : 1;
      example.counts.merge(
          scorer.counts(i, outputs.emplace_back(words_of(*example.output))));
    }
    evaluation.scores = diversity_of(outputs);
    return evaluation;
  }

  std::vector<Json> predict(Examples inputs) override {
    std::vector<ReplyTarget> targets;
    for (const auto& input : inputs)
      targets.push_back({input.id, input.as<WantedReply>().history});
    const auto [prompts, truncated] = framed(targets);
    std::vector<Json> records;
    for (const auto& [tokens, stopped, loss] :
         write_replies(prompts, /*scores=*/false)) {
      const size_t i = records.size();
      records.push_back({{"history", transcript(targets[i].history)},
                         {"reply", framing_.text_of(tokens)},
                         {"truncated", bool{truncated[i]}},
                         {"unfinished", !stopped}});
    }
    return records;
  }

  size_t chunk_size() const override { return 4 * settings_.generation_batch; }

  /// With what generate() needs to answer as the run did.
  ExportExtras export_extras() override {
    ExportExtras extras;
    extras.parts = parts_;
    auto& generation = extras.files["generation_config.json"];
    generation = {{"num_beams", settings_.beams},
                  {"length_penalty", settings_.length_penalty},
                  {"min_new_tokens", settings_.min_new_tokens},
                  {"max_new_tokens", settings_.max_new_tokens},
                  {"no_repeat_ngram_size", settings_.no_repeat_ngram},
                  {"eos_token_id", framing_.end_token()},
                  {"pad_token_id", framing_.end_token()}};
    if (const auto& frame = framing_.frame())
      frame->add_to_generation(generation);
    return extras;
  }

 protected:
  Evaluation likelihoods(Examples examples,
                         const KnownLosses& last_losses) const override {
    const auto targets = targets_of(examples);
    return evaluate_likelihood(
        *model_, framing_.tokenizer(), targets.size(), [&](size_t i) {
          const auto& [id, history, reply] = targets[i];
          auto [whole, truncated] = framing_.framed(history, reply);
          return AnsweredPrompts{
              {std::move(whole)},
              truncated,
              last_losses.empty() ? std::nullopt : last_losses[i]};
        });
  }

 private:
  struct FramedReplies {
    std::vector<AnsweredPrompt> prompts;
    std::vector<bool> truncated;
  };

  FramedReplies framed(const std::vector<ReplyTarget>& targets) const {
    FramedReplies all;
    for (const auto& [id, history, reply] : targets) {
      auto [whole, truncated] = framing_.framed(history, reply);
      all.prompts.push_back(std::move(whole));
      all.truncated.push_back(truncated);
    }
    return all;
  }

  /// Their own answers are only scored, if `scores`.
  std::vector<Completion> write_replies(
      const std::vector<AnsweredPrompt>& prompts, bool scores) const {
    std::vector<DecodingPrompt> histories;
    histories.reserve(prompts.size());
    for (const auto& one : prompts) {
      histories.push_back(one.for_decoding());
      if (!scores) histories.back().reference.clear();
    }
    return search_beams(*model_, histories,
                        {.width = settings_.beams,
                         .length_penalty = settings_.length_penalty,
                         .min_new_tokens = settings_.min_new_tokens,
                         .max_new_tokens = std::min(settings_.max_new_tokens,
                                                    framing_.longest_reply()),
                         .no_repeat_ngram = settings_.no_repeat_ngram,
                         .batch = settings_.generation_batch,
                         .end_token = framing_.end_token()});
  }

  const ModelContext& context_;
  DialogueSettings settings_;
  ModelParts parts_;
  Framing framing_;
  std::unique_ptr<Model> encoder_;
  std::unique_ptr<CausalModel> model_;
};

}  // namespace

std::vector<ReplyTarget> targets_of(Examples dialogues) {
  std::vector<ReplyTarget> targets;
  for (const auto& example : dialogues) {
    std::ranges::move(targets_in({&example.as<Dialogue>(), 1}),
                      std::back_inserter(targets));
  }
  return targets;
}

std::unique_ptr<TaskModel> load_dialogue_model(const ModelContext& context) {
  return std::make_unique<DialogueModel>(context);
}

}  // namespace ablate

#pragma once

// Ablate's side of each kind of model in subjects.py.

#include <gtest/gtest.h>

#include "model_zoo/heads/masked_tokens.h"
#include "model_zoo/tokenizer/chat.h"
#include "runners/tasks/dialogue/framing.h"
#include "runners/tasks/tagging/windows.h"
#include "tests/model_zoo/decoding.h"

namespace ablate::testing {

/// A model with the reference's examples. As an objective, it is their loss.
class Subject : public Objective {
 public:
  explicit Subject(const Json& recorded) : facts(recorded) {}

  size_t size() const override { return facts["examples"].size(); }

  virtual Model& model() = 0;
  virtual at::Tensor logits() const = 0;

  /// Token ids, and whatever else subjects.py recorded as outputs.
  virtual void check_outputs(const ModelParts& parts) = 0;

 protected:
  const Json& facts;
};

class Writer final : public Subject {
 public:
  Writer(const Json& recorded, std::unique_ptr<CausalModel> loaded)
      : Subject(recorded), model_(std::move(loaded)) {
    for (const auto& example : facts["examples"]) {
      const auto& [tokens, source, reference] = prompts_.emplace_back(
          example["prompt_ids"], example.value("source_ids", Tokens()));
      AnsweredPrompt whole{tokens, tokens.size(), source};
      for (const Token id : example["answer_ids"]) whole.tokens.push_back(id);
      items_.push_back({whole});
    }
  }

  Model& model() override { return *model_; }

  at::Tensor loss(std::span<const size_t> part,
                  std::span<const size_t> batch) const override {
    return AnswerLoss(*model_, items_).loss(part, batch);
  }

  at::Tensor logits() const override {
    std::vector<Sequence> sequences;
    sequences.reserve(items_.size());
    for (const auto& item : items_)
      sequences.push_back(item.front().sequence());
    return model_->logits(sequences);
  }

  void check_outputs(const ModelParts& parts) override {
    model_->encoder() != nullptr ? check_framing(parts) : check_chat(parts);
    for (const auto& search : facts["searches"]) check_search(search);
    const std::vector<size_t> all{0, 1, 2};
    const double smoothed = facts["smoothed_loss"];
    EXPECT_NEAR(AnswerLoss(*model_, items_, 0.1).loss(all, all).item<double>(),
                smoothed, 1e-4 * smoothed);
  }

 private:
  void check_chat(const ModelParts& parts) const {
    const Chat chat(parts.folder);
    std::vector<Tokens> prompts;
    for (const auto& example : facts["examples"]) {
      prompts.push_back(chat.prompt(display(example["user"])));
      EXPECT_EQ(Json(prompts.back()), example["prompt_ids"]);
      EXPECT_EQ(Json(chat.answer(display(example["answer"]))),
                example["answer_ids"]);
    }
    const auto completions = decode_greedily(
        *model_, prompts, {.max_new_tokens = facts["greedy"][0].size()});
    for (size_t i = 0; i < size(); ++i)
      EXPECT_EQ(Json(completions[i].tokens), facts["greedy"][i]);
  }

  void check_framing(const ModelParts& parts) const {
    const Framing framing(parts, 64);
    for (size_t i = 0; i < size(); ++i) {
      std::vector<Turn> history;
      for (const auto& text : facts["examples"][i]["turns"])
        history.push_back({"patient", text});
      const auto whole =
          framing.framed(history, display(facts["examples"][i]["answer"]))
              .whole;
      EXPECT_EQ(whole.source, items_[i][0].source);
      EXPECT_EQ(whole.tokens, items_[i][0].tokens);
      EXPECT_EQ(whole.prompt_length, items_[i][0].prompt_length);
    }
  }

  /// The reference searched for one prompt at a time, and this does two.
  void check_search(const Json& search) const {
    const BeamOptions options{
        .width = search["num_beams"],
        .length_penalty = search.value("length_penalty", 1.0),
        .min_new_tokens = search.value("min_new_tokens", size_t{0}),
        .max_new_tokens = facts["greedy"][0].size(),
        .no_repeat_ngram = search.value("no_repeat_ngram_size", size_t{0}),
        .batch = 2,
        .end_token = search["end"]};
    for (size_t i = 0; auto [tokens, stopped, loss] :
                       search_beams(*model_, prompts_, options)) {
      if (stopped) tokens.push_back(options.end_token);
      EXPECT_EQ(Json(tokens), search["tokens"][i++])
          << options.width << " beams";
    }
  }

  std::unique_ptr<CausalModel> model_;
  std::vector<DecodingPrompt> prompts_;
  std::vector<AnswerLoss::Item> items_;
};

class Labeller final : public Subject {
 public:
  Labeller(const Json& recorded, std::unique_ptr<Model> encoder)
      : Subject(recorded), tagger_(std::move(encoder), {facts["tags"]}) {
    for (const auto& example : facts["examples"]) {
      inputs_.push_back({{example["ids"].get<Tokens>()}, example["rows"]});
    }
  }

  Model& model() override { return tagger_.model(); }

  at::Tensor loss(std::span<const size_t> part,
                  std::span<const size_t> batch) const override {
    std::vector<const TaggerInput*> inputs;
    std::vector<Tags> tags;
    for (const size_t item : part) {
      inputs.push_back(&inputs_[item]);
      tags.push_back(facts["examples"][item]["tags"]);
    }
    std::int64_t units = 0;
    for (const size_t item : batch) units += std::ssize(inputs_[item].rows);
    return tagger_.loss(inputs, tags).div(units);
  }

  at::Tensor logits() const override {
    return tagger_.emissions(
        std::vector{inputs_.data(), &inputs_[1], &inputs_[2]});
  }

  void check_outputs(const ModelParts& parts) override {
    Windowing windowing(parts.folder, 64);
    for (size_t i = 0; i < size(); ++i) {
      Sentence sentence;
      for (const std::string unit : facts["examples"][i]["units"]) {
        sentence.units.push_back(
            {sentence.text.size(), sentence.text.size() + unit.size()});
        sentence.text += unit;
      }
      const auto input = windowing.input_for(sentence);
      EXPECT_EQ(input.windows, inputs_[i].windows);
      EXPECT_EQ(input.rows, inputs_[i].rows);
    }
    auto text = inputs_[0].windows[0];
    const Tokens labels{text[1], text[2]};
    text[1] = mask_token_of(parts).value();
    const std::span<const Token> texts[] = {text};
    const double expected = facts["masked_loss"];
    EXPECT_NEAR(
        MaskedTokenHead(model()).loss(texts, {1, 2}, labels).item<double>() / 2,
        expected, 1e-4 * std::max(1.0, expected));
  }

 private:
  Tagger tagger_;
  std::vector<TaggerInput> inputs_;
};

}  // namespace ablate::testing

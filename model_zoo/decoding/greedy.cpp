#include "model_zoo/decoding/greedy.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <list>

#include "model_zoo/decoding/cache.h"
#include "model_zoo/diverged.h"

namespace ablate {
namespace {

/// Bounds the activations of prompts that are read together.
constexpr size_t kPromptTokensAtOnce = 2048;

class GreedyDecoder {
 public:
  GreedyDecoder(const CausalModel& model, std::span<const Tokens> prompts,
                const GreedyOptions& options)
      : model_(model),
        prompts_(prompts),
        options_(options),
        completions_(prompts.size()) {}

  std::vector<Completion> run() && {
    while (next_ < prompts_.size() || !writing_.empty()) {
      // Prompts are cheaper to read several at a time.
      if (writing_.size() <= options_.batch / 2) {
        while (has_room(0)) read_prompts();
      }
      if (!writing_.empty()) step();
    }
    return std::move(completions_);
  }

 private:
  struct Answer {
    size_t prompt;
    KeyValueCache cache;
  };
  using Answers = std::list<Answer>;

  bool has_room(size_t arriving) const {
    return next_ < prompts_.size() &&
           writing_.size() + arriving < options_.batch;
  }

  void read_prompts() {
    Answers arriving;
    std::vector<Sequence> sequences;
    std::vector<KeyValueCache*> caches;
    for (size_t tokens = 0;
         tokens < kPromptTokensAtOnce && has_room(arriving.size()); ++next_) {
      const auto& prompt = prompts_[next_];
      sequences.push_back({prompt, prompt.size() - 1});
      caches.push_back(&arriving.emplace_back(Answer{.prompt = next_}).cache);
      tokens += prompt.size();
    }
    PromptBatch batch(sequences, caches, model_.placement().device);
    choose(batch.in_given_order(model_.logits(batch)), arriving);
    writing_.splice(writing_.end(), arriving);
  }

  void step() {
    Tokens newest;
    std::vector<std::int64_t> lengths;
    std::vector<KeyValueCache*> caches;
    for (auto& [prompt, cache] : writing_) {
      const auto& written = completions_[prompt].tokens;
      newest.push_back(written.back());
      lengths.push_back(std::ssize(prompts_[prompt]) + std::ssize(written) - 1);
      caches.push_back(&cache);
    }
    StepBatch batch(newest, lengths, caches, model_.placement().device);
    choose(model_.logits(batch), writing_);
  }

  /// Extends each answer, and removes those that are over.
  void choose(const at::Tensor& logits, Answers& answers) {
    const auto [highest, best] = logits.max(1);
    const auto finite = highest.isfinite().cpu();
    const auto tokens = best.cpu();
    std::int64_t row = 0;
    for (auto answer = answers.begin(); answer != answers.end(); ++row) {
      auto& completion = completions_[answer->prompt];
      if (!finite.const_data_ptr<bool>()[row]) {
        throw Diverged(
            fmt::format("the logits are not finite at step {} of decoding",
                        completion.tokens.size() + 1));
      }
      const Token token = tokens.const_data_ptr<Token>()[row];
      completion.stopped = options_.stop_tokens.contains(token);
      if (!completion.stopped) completion.tokens.push_back(token);
      const bool over = completion.stopped ||
                        completion.tokens.size() >= options_.max_new_tokens;
      answer = over ? answers.erase(answer) : std::next(answer);
    }
  }

  const CausalModel& model_;
  std::span<const Tokens> prompts_;
  const GreedyOptions& options_;
  std::vector<Completion> completions_;
  Answers writing_;
  size_t next_ = 0;
};

}  // namespace

std::vector<Completion> decode_greedily(const CausalModel& model,
                                        std::span<const Tokens> prompts,
                                        const GreedyOptions& options) {
  const at::NoGradGuard no_gradients;
  return GreedyDecoder(model, prompts, options).run();
}

}  // namespace ablate

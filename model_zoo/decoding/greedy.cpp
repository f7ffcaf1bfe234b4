#include "model_zoo/decoding/greedy.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <map>

#include "model_zoo/decoding/cache.h"
#include "model_zoo/decoding/drafts.h"
#include "model_zoo/decoding/references.h"
#include "model_zoo/diverged.h"
#include "model_zoo/tuning/adapter_set.h"

namespace ablate {
namespace {

/// Bounds the activations of prompts that are read together.
constexpr size_t kPromptTokensAtOnce = 1024;

class GreedyDecoder {
 public:
  GreedyDecoder(const CausalModel& model, size_t items,
                const Questioner& questioner, const GreedyOptions& options)
      : model_(model),
        questioner_(questioner),
        options_(options),
        completions_(items),
        pool_(model.placement().device, options.max_new_tokens) {}

  std::vector<std::vector<Completion>> run() && {
    while (has_room() || !writing_.empty()) {
      // Prompts are cheaper to read several at a time.
      if (writing_.size() <= options_.batch / 2) {
        while (has_room()) read_prompts();
      }
      if (!writing_.empty()) step();
    }
    return std::move(completions_);
  }

 private:
  struct Answer {
    size_t item = 0;
    size_t number = 0;  // Among the item's completions.
    Tokens tokens;      // The prompt's, and those written.
    Tokens reference;
    Context context;
    Tokens draft;  // In the context, and not yet checked.
  };
  using Answers = std::list<Answer>;

  struct Pass {
    CachedBatch batch;
    References references;
  };

  struct Item {
    size_t unanswered = 0;
    Context last;
  };

  /// Queues an item's next round ahead of the others, which frees it sooner.
  void ask(size_t item) {
    auto& completions = completions_[item];
    const auto place = waiting_.begin();
    for (auto& prompt : questioner_(item, completions)) {
      waiting_.insert(place,
                      {item, completions.size(), std::move(prompt.tokens),
                       std::move(prompt.reference)});
      completions.emplace_back();
      ++open_[item].unanswered;
    }
    if (open_[item].unanswered == 0) open_.erase(item);
  }

  bool has_room() {
    while (waiting_.empty() && next_item_ < completions_.size()) {
      ask(next_item_++);
    }
    return !waiting_.empty() && writing_.size() < options_.batch;
  }

  size_t adapter_of(const Answer& answer) const {
    if (options_.adapters == nullptr) return 0;
    return answer.item * options_.adapters->size() / completions_.size();
  }

  void extend(Answer& answer, Tokens tokens, size_t wanted,
              std::span<const Token> reference, Pass& pass) {
    const auto whole = pass.references.scoring(
        {&answer.context, std::move(tokens), wanted}, reference,
        completion_of(answer).reference_loss);
    if (auto* adapters = options_.adapters) {
      if (pass.batch.rows() == 0) adapters->clear_rows();
      adapters->add_rows(adapter_of(answer), whole.tokens.size(), whole.wanted);
    }
    pass.batch.add(whole);
  }

  /// The last token is always left to compute, for its logits.
  Context known_beginning(const Answer& answer) const {
    const auto prompt =
        std::span(answer.tokens).first(answer.tokens.size() - 1);
    const auto shared = [&](const Context* context) -> size_t {
      return std::ranges::mismatch(prompt, context->tokens()).in1 -
             prompt.begin();
    };
    const auto* best = &open_.at(answer.item).last;
    for (const auto& other : writing_) {
      if (adapter_of(other) != adapter_of(answer)) continue;
      best = std::ranges::max(best, &other.context, {}, shared);
    }
    return best->shared_prefix(shared(best));
  }

  void read_prompts() {
    const auto first = waiting_.begin();
    Pass pass{CachedBatch(pool_)};
    while (pass.batch.rows() < kPromptTokensAtOnce && has_room()) {
      auto& answer = waiting_.front();
      answer.context = known_beginning(answer);
      const auto known = std::ssize(answer.context.tokens());
      extend(answer, {answer.tokens.begin() + known, answer.tokens.end()}, 1,
             answer.reference, pass);
      writing_.splice(writing_.end(), waiting_, waiting_.begin());
    }
    compute(std::move(pass), first);
  }

  void step() {
    const size_t spare = spare_decoding_rows(pool_.device());
    Pass pass{CachedBatch(pool_)};
    for (auto& answer : writing_) {
      const size_t left =
          options_.max_new_tokens - completion_of(answer).tokens.size();
      answer.draft = draft_after(answer.tokens,
                                 std::min(spare / writing_.size(), left - 1));
      Tokens next{answer.tokens.back()};
      next.insert(next.end(), answer.draft.begin(), answer.draft.end());
      extend(answer, next, next.size(), {}, pass);
    }
    compute(std::move(pass), writing_.begin());
  }

  /// Extends the answers from `first` on, and retires those that are over.
  void compute(Pass pass, Answers::iterator first) {
    const auto [highest, best] =
        pass.references.logits(model_, std::move(pass.batch).finish()).max(1);
    const auto choices =
        best.masked_fill(highest.isfinite().logical_not(), -1).cpu();
    std::span rest(choices.const_data_ptr<Token>(), choices.size(0));
    for (auto answer = first; answer != writing_.end();) {
      const auto own = rest.first(1 + answer->draft.size());
      rest = rest.subspan(own.size());
      if (goes_on_after(own, *answer)) {
        ++answer;
        continue;
      }
      const size_t item = answer->item;
      open_[item].last = std::move(answer->context);
      answer = writing_.erase(answer);
      if (--open_[item].unanswered == 0) ask(item);
    }
  }

  /// Takes choices for as long as the draft, which they rest on, was right.
  bool goes_on_after(std::span<const Token> choices, Answer& answer) {
    auto& completion = completion_of(answer);
    for (size_t i = 0; i < choices.size(); ++i) {
      if (choices[i] < 0) {
        throw Diverged(
            fmt::format("the logits are not finite at step {} of decoding",
                        completion.tokens.size() + 1));
      }
      completion.stopped = options_.stop_tokens.contains(choices[i]);
      if (completion.stopped) return false;
      completion.tokens.push_back(choices[i]);
      answer.tokens.push_back(choices[i]);
      if (i == answer.draft.size() || choices[i] != answer.draft[i]) break;
    }
    answer.context.cut_to(answer.tokens.size() - 1);
    return completion.tokens.size() < options_.max_new_tokens;
  }

  Completion& completion_of(const Answer& answer) {
    return completions_[answer.item][answer.number];
  }

  const CausalModel& model_;
  const Questioner& questioner_;
  const GreedyOptions& options_;
  std::vector<std::vector<Completion>> completions_;
  size_t next_item_ = 0;
  KeyValuePool pool_;
  std::map<size_t, Item> open_;
  Answers waiting_;
  Answers writing_;
};

}  // namespace

std::vector<std::vector<Completion>> decode_in_rounds(
    const CausalModel& model, size_t items, const Questioner& questioner,
    const GreedyOptions& options) {
  const at::NoGradGuard no_gradients;
  return GreedyDecoder(model, items, questioner, options).run();
}

}  // namespace ablate

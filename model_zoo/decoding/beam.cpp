#include "model_zoo/decoding/beam.h"

#include <ATen/core/grad_mode.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model_zoo/decoding/cache.h"
#include "model_zoo/decoding/references.h"
#include "model_zoo/diverged.h"

namespace ablate {
namespace {

struct Beam {
  Context context;
  Tokens pending;    // Not yet in the context.
  double score = 0;  // The log-probability of what it has written.
};

struct Candidate {
  double score = 0;
  size_t beam = 0;
  Token token = 0;
};

/// The search for one prompt.
class BeamSearch {
 public:
  BeamSearch(const DecodingPrompt& prompt, const BeamOptions& options)
      : beams{{.pending = prompt.tokens}},
        reference(prompt.reference),
        options_(options),
        prompt_length_(std::ssize(prompt.tokens)) {}

  /// Takes the best candidates for the token that is number `written`. No beam
  /// is left when the search is over.
  void advance(std::vector<Candidate> candidates, size_t written) {
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
    const double length = std::pow(written, options_.length_penalty);
    std::vector<Beam> next;
    for (size_t rank = 0; const auto& [score, beam, token] : candidates) {
      if (next.size() == options_.width || std::isinf(score)) break;
      if (token != options_.end_token && written < options_.max_new_tokens) {
        next.push_back({beams[beam].context, {token}, score});
      } else if (rank < options_.width) {
        finish(beams[beam], token, score / length);
      }
      ++rank;
    }
    beams = std::move(next);
    if (beams.empty() || finished_.size() < options_.width) return;
    if (options_.width == 1 ||
        beams.front().score / length <= finished_.rbegin()->first) {
      beams.clear();
    }
  }

  /// Empty if blocking left it no token to end with.
  Completion best() const {
    auto found = finished_.empty() ? Completion() : finished_.begin()->second;
    found.reference_loss = reference_loss;
    return found;
  }

  std::vector<Beam> beams;           // The best first.
  std::span<const Token> reference;  // Until the prompt has been read.
  std::optional<double> reference_loss;

 private:
  void finish(const Beam& beam, Token last, double score) {
    const auto& tokens = beam.context.tokens();
    Completion completion{{tokens.begin() + prompt_length_, tokens.end()},
                          last == options_.end_token};
    if (!completion.stopped) completion.tokens.push_back(last);
    finished_.emplace(score, std::move(completion));
    if (finished_.size() > options_.width)
      finished_.erase(std::prev(finished_.end()));
  }

  const BeamOptions& options_;
  std::ptrdiff_t prompt_length_;
  std::multimap<double, Completion, std::greater<>> finished_;
};

/// The tokens that may not follow `tokens`.
Tokens blocked_after(const Tokens& tokens, size_t written,
                     const BeamOptions& options) {
  Tokens blocked;
  if (written <= options.min_new_tokens) blocked.push_back(options.end_token);
  const size_t size = options.no_repeat_ngram;
  for (size_t first = 0; size > 0 && first + size <= tokens.size(); ++first) {
    const std::span all(tokens);
    if (std::ranges::equal(all.subspan(first, size - 1), all.last(size - 1))) {
      blocked.push_back(tokens[first + size - 1]);
    }
  }
  return blocked;
}

class BeamDecoder {
 public:
  BeamDecoder(const CausalModel& model, std::span<const DecodingPrompt> prompts,
              const BeamOptions& options)
      : model_(model),
        options_(options),
        // Beams branch at every token.
        pool_(model.placement().device, options.max_new_tokens,
              /*page_rows=*/1) {
    std::vector<std::span<const Token>> sources;
    for (const auto& prompt : prompts) {
      searches_.emplace_back(prompt, options);
      sources.emplace_back(prompt.source);
    }
    if (model.encoder() != nullptr) encoded_ = model.encode(sources);
  }

  void run(std::vector<Completion>& completions) {
    const auto is_over = [](const BeamSearch& one) {
      return one.beams.empty();
    };
    for (size_t written = 1; !std::ranges::all_of(searches_, is_over);
         ++written) {
      advance(next_scores(written), written);
    }
    for (const auto& search : searches_) completions.push_back(search.best());
  }

 private:
  /// [beams, vocabulary]: the log-probability of each next token.
  at::Tensor next_scores(size_t written) {
    const auto device = model_.placement().device;
    CachedBatch cached(pool_);
    AttentionMask attention_mask;
    References references;
    std::vector<std::int64_t> last_rows;
    size_t rows = 0;
    for (size_t i = 0; i < searches_.size(); ++i) {
      const size_t first = cached.rows();
      auto& search = searches_[i];
      for (auto& beam : search.beams) {
        const size_t wanted = encoded_ ? beam.pending.size() : 1;
        cached.add(references.scoring({&beam.context, beam.pending, wanted},
                                      std::exchange(search.reference, {}),
                                      search.reference_loss));
        rows += wanted;
        last_rows.push_back(static_cast<std::int64_t>(rows) - 1);
      }
      if (encoded_)
        attention_mask.add_unmasked(cached.rows() - first, encoded_->rows[i]);
    }
    auto batch = std::move(cached).finish();
    batch.encoded = encoded_;
    batch.cross_attention_mask =
        std::make_shared<AttentionMask>(std::move(attention_mask));
    auto logits = references.logits(model_, batch);
    if (logits.size(0) > std::ssize(last_rows)) {
      logits = logits.index_select(0, index_tensor(last_rows, device));
    }
    auto scores = logits.log_softmax(1);
    std::vector<std::int64_t> blocked;
    for (std::int64_t row = 0; const auto& search : searches_) {
      for (const auto& beam : search.beams) {
        for (const Token token :
             blocked_after(beam.context.tokens(), written, options_)) {
          blocked.push_back((row * scores.size(1)) + token);
        }
        ++row;
      }
    }
    scores.view(-1).index_fill_(0, index_tensor(blocked, device), -INFINITY);
    return scores;
  }

  void advance(const at::Tensor& scores, size_t written) {
    // One token of each beam ends it, so this many leave enough that go on.
    const auto count =
        std::min(static_cast<std::int64_t>(options_.width) + 1, scores.size(1));
    const auto [top_scores, top_tokens] = scores.topk(count, 1);
    const auto values = top_scores.cpu();
    const auto tokens = top_tokens.cpu();
    // One logit that is NaN or overflows spoils its whole row.
    if (values.isnan().any().item<bool>()) {
      throw Diverged(fmt::format(
          "the logits are not finite at step {} of decoding", written));
    }
    std::int64_t place = 0;
    for (auto& search : searches_) {
      if (search.beams.empty()) continue;
      std::vector<Candidate> candidates;
      for (size_t beam = 0; beam < search.beams.size(); ++beam) {
        for (const auto end = place + count; place < end; ++place) {
          candidates.push_back(
              {search.beams[beam].score + values.const_data_ptr<float>()[place],
               beam, tokens.const_data_ptr<Token>()[place]});
        }
      }
      search.advance(std::move(candidates), written);
    }
  }

  const CausalModel& model_;
  const BeamOptions& options_;
  KeyValuePool pool_;
  std::vector<BeamSearch> searches_;
  std::shared_ptr<Encoded> encoded_;
};

}  // namespace

std::vector<Completion> search_beams(const CausalModel& model,
                                     std::span<const DecodingPrompt> prompts,
                                     const BeamOptions& options) {
  const at::NoGradGuard no_gradients;
  std::vector<Completion> completions;
  while (!prompts.empty()) {
    const size_t count = std::min(options.batch, prompts.size());
    BeamDecoder(model, prompts.first(count), options).run(completions);
    prompts = prompts.subspan(count);
  }
  return completions;
}

}  // namespace ablate

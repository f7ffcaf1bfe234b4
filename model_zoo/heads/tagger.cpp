#include "model_zoo/heads/tagger.h"

#include <ATen/core/Reduction.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/zeros.h>

#include "model_zoo/diverged.h"

namespace ablate {

Tagger::Tagger(std::unique_ptr<Model> encoder, const TaggerDesign& design)
    : model_(std::move(encoder)),
      classifier_(
          model_->own_linear("classifier", design.tags,
                             model_->encoder()->design().shape.hidden)) {
  if (const auto& transform = model_->encoder()->design().heads.tagging)
    transform_.emplace(*model_, *transform);
  if (design.word_vectors.defined())
    lexicon_.emplace(*model_, design.word_vectors);
  if (!design.allowed.defined()) return;
  const auto shape = design.allowed.sizes();
  crf_.emplace(model_->weights().own("crf.transitions", shape, at::zeros(shape),
                                     /*exact=*/true),
               design.allowed);
}

at::Tensor Tagger::emissions(Inputs inputs) const {
  std::vector<std::span<const Token>> windows;
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> words;
  std::int64_t all_rows = 0;
  for (const auto* input : inputs) {
    for (const auto row : input->rows) rows.push_back(all_rows + row);
    for (const auto& window : input->windows) {
      windows.emplace_back(window);
      all_rows += std::ssize(window);
    }
    words.insert(words.end(), input->words.begin(), input->words.end());
  }
  const auto device = model_->placement().device;
  LayerFunction after_first;
  if (lexicon_) {
    after_first = [&](const at::Tensor& x) {
      return (*lexicon_)(x, index_tensor(words, device).view({all_rows, -1}));
    };
  }
  const auto states = model_->encoder()
                          ->read(windows, after_first)
                          .index_select(0, index_tensor(rows, device));
  return classifier_(
             model_->dropped(transform_ ? (*transform_)(states) : states))
      .to(at::kFloat);
}

at::Tensor Tagger::loss(Inputs inputs, std::span<const Tags> tags) const {
  const auto scores = emissions(inputs);
  if (crf_) return crf_->loss(scores, tags);
  Tags all;
  for (const auto& own : tags) all.insert(all.end(), own.begin(), own.end());
  return at::cross_entropy_loss(scores, index_tensor(all, scores.device()), {},
                                at::Reduction::Sum);
}

std::vector<Tags> Tagger::best_tags(Inputs inputs) const {
  const at::NoGradGuard no_gradients;
  const auto scores = emissions(inputs).cpu();
  if (!scores.isfinite().all().item<bool>()) {
    throw Diverged("the scores of the tags are not finite");
  }
  std::vector<Tags> found;
  std::int64_t first = 0;
  for (const auto* input : inputs) {
    const auto own = scores.narrow(0, first, std::ssize(input->rows));
    first += own.size(0);
    if (crf_) {
      found.push_back(crf_->best_path(own));
      continue;
    }
    const auto best = own.argmax(1);
    const auto* tags = best.const_data_ptr<std::int64_t>();
    found.emplace_back(tags, tags + best.numel());
  }
  return found;
}

}  // namespace ablate

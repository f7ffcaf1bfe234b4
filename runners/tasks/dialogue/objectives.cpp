#include "runners/tasks/dialogue/objectives.h"

#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randperm.h>

#include <cmath>

namespace ablate {

MaskedTokenLoss::MaskedTokenLoss(Model& model, const Framing& framing,
                                 Token mask, std::vector<Tokens> histories,
                                 double share)
    : head_(model),
      framing_(framing),
      histories_(std::move(histories)),
      share_(share),
      mask_(mask),
      vocabulary_(model.encoder()->design().shape.vocabulary) {}

std::vector<size_t> MaskedTokenLoss::maskable_in(size_t item) const {
  std::vector<size_t> places;
  for (size_t i = 0; i < histories_[item].size(); ++i) {
    if (!framing_.is_frame(histories_[item][i])) places.push_back(i);
  }
  return places;
}

/// The number is fixed, not drawn, so that a micro-batch can divide its loss by
/// the labels of its whole batch.
size_t MaskedTokenLoss::chosen_among(size_t words) const {
  const size_t rounded = std::lround(share_ * static_cast<double>(words));
  return std::min(words, std::max<size_t>(rounded, 1));
}

MaskedTokenLoss::Masked MaskedTokenLoss::masked(size_t item) const {
  const auto words = maskable_in(item);
  const auto order = at::randperm(std::ssize(words), at::kLong);
  const auto draws = at::rand(order.sizes());
  const auto others = at::randint(vocabulary_, order.sizes(), at::kLong);
  Masked result{histories_[item]};
  for (size_t i = 0; i < chosen_among(words.size()); ++i) {
    const size_t place = words[order.const_data_ptr<std::int64_t>()[i]];
    const float draw = draws.const_data_ptr<float>()[i];
    result.chosen.push_back(place);
    if (draw < 0.9)
      result.tokens[place] =
          draw < 0.8 ? mask_ : others.const_data_ptr<Token>()[i];
  }
  return result;
}

at::Tensor MaskedTokenLoss::loss(std::span<const size_t> part,
                                 std::span<const size_t> batch) const {
  std::vector<Tokens> texts;
  std::vector<std::int64_t> rows;
  Tokens labels;
  for (size_t first = 0; const size_t item : part) {
    auto [tokens, chosen] = masked(item);
    for (const size_t place : chosen) {
      rows.push_back(static_cast<std::int64_t>(first + place));
      labels.push_back(histories_[item][place]);
    }
    first += tokens.size();
    texts.push_back(std::move(tokens));
  }
  size_t batch_labels = 0;
  for (const size_t item : batch)
    batch_labels += chosen_among(maskable_in(item).size());
  const std::vector<std::span<const Token>> views(texts.begin(), texts.end());
  return head_.loss(views, rows, labels)
      .div(std::max(1.0, static_cast<double>(batch_labels)));
}

}  // namespace ablate

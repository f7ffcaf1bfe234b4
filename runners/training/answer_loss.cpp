#include "runners/training/answer_loss.h"

namespace ablate {

at::Tensor AnswerLoss::loss(std::span<const size_t> part,
                            std::span<const size_t> batch) const {
  std::vector<Sequence> sequences;
  Tokens labels;
  for (const size_t item : part) {
    for (const auto& [tokens, prompt_length] : items_[item]) {
      const std::span all(tokens);
      sequences.push_back({all.first(all.size() - 1), prompt_length - 1});
      const auto answer = all.subspan(prompt_length);
      labels.insert(labels.end(), answer.begin(), answer.end());
    }
  }
  size_t batch_labels = 0;
  for (const size_t item : batch) {
    for (const auto& [tokens, prompt_length] : items_[item]) {
      batch_labels += tokens.size() - prompt_length;
    }
  }
  return model_.loss(sequences, labels).div(static_cast<double>(batch_labels));
}

}  // namespace ablate

#include "model_zoo/decoding/references.h"

namespace ablate {

Extension References::scoring(Extension extension,
                              std::span<const Token> reference,
                              std::optional<double>& loss) {
  for (size_t i = 0; i < extension.wanted; ++i) own_rows_.push_back(rows_++);
  if (reference.empty()) return extension;
  scored_rows_.push_back(own_rows_.back());
  for (const Token token : reference.first(reference.size() - 1)) {
    extension.tokens.push_back(token);
    ++extension.wanted;
    ++extension.unkept;
    scored_rows_.push_back(rows_++);
  }
  references_.push_back(reference);
  losses_.push_back(&loss);
  return extension;
}

at::Tensor References::logits(const CausalModel& model,
                              const Batch& batch) const {
  if (references_.empty()) return model.logits(batch);
  const auto states = model.final_states_of(batch);
  const auto those = [&](const std::vector<std::int64_t>& rows) {
    return states.index_select(0, index_tensor(rows, states.device()));
  };
  for (size_t i = 0;
       const double loss : model.losses_of(references_, those(scored_rows_)))
    *losses_[i++] = loss;
  return model.head().logits(those(own_rows_));
}

}  // namespace ablate

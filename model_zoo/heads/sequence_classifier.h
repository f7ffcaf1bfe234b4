#pragma once

#include <optional>

#include "model_zoo/families/family.h"
#include "model_zoo/heads/transform.h"
#include "model_zoo/tokenizer/text_encoder.h"

namespace ablate {

/// A model with the head that transformers gives it for classifying a whole
/// text: on what an encoder pools, or on a decoder's last token.
class SequenceClassifier {
 public:
  /// `tuned` and `seed` are as in Weights::start_from.
  SequenceClassifier(const ModelParts& parts, const Placement& placement,
                     const std::filesystem::path& tuned, std::uint64_t seed,
                     std::int64_t classes);

  Model& model() { return *model_; }

  /// fp32 [texts, classes].
  at::Tensor logits(std::span<const EncodedText* const> texts) const;

  /// What config.json needs for transformers to load it, with these classes.
  Json config_changes(const std::vector<std::string>& classes) const;

 private:
  at::Tensor pooled_states(std::span<const EncodedText* const> texts) const;
  at::Tensor last_states(std::span<const EncodedText* const> texts) const;

  Json config_;
  std::string class_name_;
  std::unique_ptr<Model> model_;
  const CausalModel* decoder_ = nullptr;  // The same model, if it is one.
  std::optional<HeadTransform> pooler_;
  std::optional<Linear> head_;
};

}  // namespace ablate

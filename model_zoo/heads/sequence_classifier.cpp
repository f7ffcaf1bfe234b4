#include "model_zoo/heads/sequence_classifier.h"

namespace ablate {
namespace {

/// Of the rows of each text, which follow one another in `states`.
at::Tensor mean_by_text(const at::Tensor& states,
                        std::span<const std::span<const Token>> texts) {
  std::vector<std::int64_t> owners;
  std::vector<std::int64_t> lengths;
  for (const auto text : texts) {
    owners.insert(owners.end(), text.size(), std::ssize(lengths));
    lengths.push_back(std::ssize(text));
  }
  const auto device = states.device();
  return states.new_zeros({std::ssize(texts), states.size(1)}, at::kFloat)
      .index_add(0, index_tensor(owners, device), states.to(at::kFloat))
      .div(index_tensor(lengths, device).unsqueeze(1))
      .to(states.dtype());
}

Linear decoder_head(Weights& weights, const Architecture& shape,
                    std::int64_t classes) {
  if (weights.given().contains("lm_head.weight"))
    weights.constant("lm_head.weight", {shape.vocabulary, shape.hidden});
  // A head that the checkpoint has was trained for other classes.
  weights.rename([](const std::string& name) {
    return name == "score.weight" ? "" : name;
  });
  return {"score", weights.own("score.weight", {classes, shape.hidden}), {}};
}

}  // namespace

SequenceClassifier::SequenceClassifier(const ModelParts& parts,
                                       const Placement& placement,
                                       const std::filesystem::path& tuned,
                                       std::uint64_t seed, std::int64_t classes)
    : config_(parts.config()), class_name_(read_design(parts).class_name) {
  const auto shape = read_architecture(parts);
  if (shape.kind == ModelKind::kEncoder) {
    model_ = load_encoder(parts, placement, tuned, seed);
    const auto& heads = model_->encoder()->design().heads;
    pooler_.emplace(*model_, heads.pooler);
    head_ = model_->own_linear(heads.classifier, classes, shape.hidden);
    return;
  }
  auto decoder = load_model(parts, placement, tuned, seed);
  decoder_ = decoder.get();
  model_ = std::move(decoder);
  head_ = decoder_head(model_->weights(), shape, classes);
}

at::Tensor SequenceClassifier::logits(
    std::span<const EncodedText* const> texts) const {
  return (*head_)(pooler_ ? pooled_states(texts) : last_states(texts))
      .to(at::kFloat);
}

at::Tensor SequenceClassifier::pooled_states(
    std::span<const EncodedText* const> texts) const {
  const auto& encoder = *model_->encoder();
  const auto device = model_->placement().device;
  std::vector<std::span<const Token>> sequences;
  Tokens segments;
  for (const auto* text : texts) {
    sequences.emplace_back(text->tokens);
    segments.insert(segments.end(), text->segments.begin(),
                    text->segments.end());
  }
  const auto parts = index_tensor(segments, device);
  const auto& heads = encoder.design().heads;
  auto pooled =
      heads.mean_pooling
          ? mean_by_text(encoder.read(sequences, {}, parts), sequences)
          : encoder.read_first_rows(sequences, parts);
  if (heads.dropout_before_pooler) pooled = model_->dropped(pooled);
  return model_->dropped((*pooler_)(pooled));
}

at::Tensor SequenceClassifier::last_states(
    std::span<const EncodedText* const> texts) const {
  const auto pad = config_.value("pad_token_id", Json());
  std::vector<Sequence> sequences;
  for (const auto* text : texts) {
    // transformers takes a closing token for padding if it has the same id.
    size_t last = text->tokens.size() - 1;
    while (last > 0 && pad == text->tokens[last]) --last;
    sequences.push_back({std::span(text->tokens).first(last + 1), last});
  }
  return decoder_->final_states_of(sequences);
}

Json SequenceClassifier::config_changes(
    const std::vector<std::string>& classes) const {
  Json changes{{"architectures",
                Json::array({class_name_ + "ForSequenceClassification"})},
               {"problem_type", "single_label_classification"}};
  for (size_t i = 0; i < classes.size(); ++i) {
    changes["id2label"][std::to_string(i)] = classes[i];
    changes["label2id"][classes[i]] = i;
  }
  return changes;
}

}  // namespace ablate

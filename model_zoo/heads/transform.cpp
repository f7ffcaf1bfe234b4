#include "model_zoo/heads/transform.h"

namespace ablate {

HeadTransform::HeadTransform(Model& model, const TransformDesign& design,
                             bool always_trained)
    : activation_(design.activation) {
  auto& weights = model.weights();
  const bool trained =
      always_trained || !weights.contains(design.dense + ".weight");
  const auto tensor = [&](const std::string& name, at::IntArrayRef shape) {
    return trained ? weights.own(name, shape) : weights.get(name, shape);
  };
  const auto& encoder = model.encoder()->design();
  const auto hidden = encoder.shape.hidden;
  dense_.emplace(design.dense,
                 tensor(design.dense + ".weight", {hidden, hidden}),
                 design.dense_bias ? tensor(design.dense + ".bias", {hidden})
                                   : at::Tensor());
  if (design.norm.empty()) return;
  const auto gain = tensor(design.norm + ".weight", {hidden});
  norm_ = LayerNorm{gain,
                    design.norm_bias ? tensor(design.norm + ".bias", {hidden})
                                     : gain.new_zeros({hidden}),
                    encoder.norm_epsilon};
}

}  // namespace ablate

#include "model_zoo/families/model.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/dropout.h>

#include "model_zoo/families/post_norm.h"

namespace ablate {

Model::Model(Weights weights) : weights_(std::move(weights)) {}
Model::~Model() = default;

bool Model::recomputes() const {
  return recomputes_ && at::GradMode::is_enabled();
}

void Model::add_encoder(const PostNormDesign& design) {
  encoder_ = std::make_unique<PostNormStack>(*this, design);
}

Linear Model::own_linear(const std::string& name, std::int64_t out,
                         std::int64_t in) {
  return {name, weights_.own(name + ".weight", {out, in}),
          weights_.own(name + ".bias", {out})};
}

LayerNorm Model::own_norm(const std::string& name, std::int64_t size,
                          double epsilon) {
  return {weights_.own(name + ".weight", {size}),
          weights_.own(name + ".bias", {size}), epsilon};
}

at::Tensor Model::dropped(const at::Tensor& x) const {
  return at::dropout(x, dropout_, /*train=*/at::GradMode::is_enabled());
}

}  // namespace ablate
